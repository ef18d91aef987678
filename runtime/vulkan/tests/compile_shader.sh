#!/bin/sh
# Writes the SPIR-V for $SHADER, which is a file in shaders/ or the body of a compute shader.
set -eu
module=$(printf %s "$SHADER" | cksum | tr ' ' -).spv
compile() { glslangValidator --quiet --target-env vulkan1.3 -o "$module.$$" "$@" >&2; }

if [ ! -e "$module" ]; then
    case $SHADER in
    # Only this one is debugged. The others have just their lines.
    scale.comp) compile -gVS "$TESTS/shaders/$SHADER" ;;
    *.comp) compile -g "$TESTS/shaders/$SHADER" ;;
    *.spvasm) spirv-as --target-env vulkan1.3 -o "$module.$$" "$TESTS/shaders/$SHADER" ;;
    *) printf '%s\n' "$SHADER" | cat "$TESTS/shaders/preamble.glsl" - | compile --stdin -S comp ;;
    esac
    mv "$module.$$" "$module"
fi
cat "$module"
