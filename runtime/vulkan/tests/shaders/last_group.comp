#version 450
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(binding = 0) devicecoherent buffer Data { uint arrived, total, squares[]; };

void main() {
    uint id = gl_WorkGroupID.x;
    squares[id] = id * id;
    uint before = atomicAdd(arrived, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    if (before == gl_NumWorkGroups.x - 1)
        for (uint i = 0; i <= before; i++)
            total += squares[i];
}
