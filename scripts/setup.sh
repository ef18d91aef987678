#!/usr/bin/env bash
# Installs the Debian packages that are missing.
#   setup.sh build    what Trefoil needs to build and run
#   setup.sh python   what the tests, the benchmark and the linters need
#   setup.sh package  what making the packages needs
# LLVM names the version to install: 22, or 19.
set -euo pipefail

case "${1:-build}" in
build)
    if ! command -v cargo >/dev/null; then
        echo "Rust 1.95 or later is needed, and cargo is not on PATH: install it with rustup." >&2
        exit 1
    fi
    llvm=${LLVM:-22}
    packages=(g++ "llvm-$llvm-dev" "clang-$llvm" "libclang-$llvm-dev" "libpolly-$llvm-dev" libzstd-dev zlib1g-dev)
    packages+=(libffi-dev ocl-icd-libopencl1)
    ;;
python)
    packages=(clinfo spirv-tools ocl-icd-opencl-dev dpkg-dev)
    packages+=(glslang-tools libvulkan-dev vulkan-tools vulkan-validationlayers)
    python3 -c 'import ensurepip, venv' 2>/dev/null || packages+=(python3-venv)
    ;;
package)
    packages=(dpkg-dev)
    ;;
*)
    echo "usage: $0 [build|python|package]" >&2
    exit 2
    ;;
esac

if ! command -v apt-get >/dev/null; then
    echo "No apt-get here, so assuming that the equivalents of these are installed: ${packages[*]}" >&2
    exit 0
fi

missing=()
for package in "${packages[@]}"; do
    status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
    [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
((EUID == 0)) || apt=(sudo "${apt[@]}")
echo "Installing ${missing[*]}"
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
