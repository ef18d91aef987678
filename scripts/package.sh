#!/usr/bin/env bash
# Packs the command and the driver in BUILD as a relocatable tarball and a Debian package in OUT.
# GZIP_LEVEL is from 1, the quickest, to 9.
set -euo pipefail

if (($# != 2)); then
    echo "usage: $0 BUILD OUT" >&2
    exit 2
fi
mkdir -p "$2"
build=$(realpath "$1")
out=$(realpath "$2")
cd "$(dirname "$0")/.."
umask 022

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
version=$("$build/trefoil" --version | cut -d ' ' -f 2)
name=trefoil-$version-$(uname -m)
tree=$stage/$name
driver=lib/trefoil/libtrefoil_opencl.so
# One library is both drivers.
vulkan_driver=lib/trefoil/libtrefoil_vulkan.so
level=${GZIP_LEVEL:-6}

# Registers the Vulkan driver under the prefix $1. $2 is the prefix as the manifest names it.
write_vulkan_manifest() {
    mkdir -p "$1/share/vulkan/icd.d"
    cat >"$1/share/vulkan/icd.d/trefoil_icd.json" <<END
{"file_format_version": "1.0.1", "ICD": {"library_path": "$2/$vulkan_driver", "api_version": "1.3.0"}}
END
}

install -D -s "$build/trefoil" "$tree/bin/trefoil"
install -D -s -m 644 "$build/libtrefoil_opencl.so" "$tree/$driver"
ln -s libtrefoil_opencl.so "$tree/$vulkan_driver"
write_vulkan_manifest "$tree" ../../..
mkdir -p "$tree"/share/{man/man1,doc/trefoil,bash-completion/completions}
mkdir -p "$tree"/share/{zsh/vendor-completions,fish/vendor_completions.d}
"$build/trefoil" man-pages "$tree/share/man/man1"
gzip -n "$tree"/share/man/man1/*
"$build/trefoil" completions bash >"$tree/share/bash-completion/completions/trefoil"
"$build/trefoil" completions zsh >"$tree/share/zsh/vendor-completions/_trefoil"
"$build/trefoil" completions fish >"$tree/share/fish/vendor_completions.d/trefoil.fish"
cp -r README.md LICENSE-* docs examples "$tree/share/doc/trefoil"
find "$tree" -name __pycache__ -prune -exec rm -r {} +
python3 scripts/notices.py >"$tree/share/doc/trefoil/copyright"
tar -C "$stage" --owner=0 --group=0 -I "gzip -$level" -cf "$out/$name.tar.gz" "$name"
echo "Wrote $out/$name.tar.gz"

if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "No dpkg-shlibdeps here, so no Debian package was made." >&2
    exit 0
fi
root=$stage/debian/trefoil
mkdir -p "$root"/{DEBIAN,etc/OpenCL/vendors}
mv "$tree" "$root/usr"
echo "/usr/$driver" >"$root/etc/OpenCL/vendors/trefoil.icd"
write_vulkan_manifest "$root/usr" /usr
touch "$stage/debian/control"
libraries=$(cd "$stage" && dpkg-shlibdeps --warnings=0 -O "$root/usr/bin/trefoil" "$root/usr/$driver")
cat >"$root/DEBIAN/control" <<END
Package: trefoil
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The Trefoil maintainers
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: ${libraries#*=}
Recommends: ocl-icd-libopencl1 | libopencl1, libvulkan1
Provides: opencl-icd, vulkan-icd
Description: OpenCL and Vulkan drivers that run GPU kernels without a GPU
 Trefoil runs kernels on a SIMD JIT or a SIMT simulator, and reports stray
 accesses, races and uninitialised values with their source lines.
END
dpkg-deb --root-owner-group -Zgzip -z"$level" --build "$root" "$out"
