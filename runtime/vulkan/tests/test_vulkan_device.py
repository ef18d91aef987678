"""What the driver says of itself, against `vulkaninfo` and Khronos's registry."""

import ctypes
import functools
import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest
from client import DRIVER
from vulkan_programs import FOLDER, execute

REGISTRY = Path("/usr/share/vulkan/registry/vk.xml")
VERSIONS = {f"VK_VERSION_1_{minor}" for minor in range(4)}
# The loader has these itself, whatever the driver.
OF_THE_LOADER = re.compile(r"vk\w*(DebugUtilsMess\w+|DebugReport\w+|SurfaceKHR)$")
HARMLESS = re.compile("VK_INSTANCE_LAYERS|skipping surface info")


@functools.cache
def vulkaninfo(options: str, *arguments: str) -> str:
    variables = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "NODEVICE_SELECT": "1"}
    done = execute(options, "vulkaninfo", *arguments, XDG_RUNTIME_DIR=FOLDER.name, **variables)
    assert done.returncode == 0, done.stderr
    complaints = [line for line in done.stderr.splitlines() if not HARMLESS.search(line)]
    assert complaints == []
    assert "VUID" not in done.stdout
    return done.stdout


def capabilities(options: str = "") -> dict[str, Any]:
    path = Path(FOLDER.name, f"profile{options}.json")
    vulkaninfo(options, "--json", "-o", str(path))
    return json.loads(path.read_text())["capabilities"]["device"]


def fields(options: str, section: str) -> dict[str, Any]:
    """Those of all structures of `features` or `properties`, which must agree."""
    merged: dict[str, Any] = {}
    for structure in capabilities(options)[section].values():
        for name, value in (structure | structure.get("limits", {})).items():
            assert merged.setdefault(name, value) == value, name
    return merged


def test_vulkaninfo_is_clean_and_says_that_the_driver_is_not_conformant() -> None:
    text = vulkaninfo("", "--show-formats")
    assert "Trefoil scalar32" in text and "not conformant" in text
    assert re.search(r"conformanceVersion:\s+major\s+= 0", text)


def test_graphics_is_only_claimed_on_request() -> None:
    assert "QUEUE_GRAPHICS" not in vulkaninfo("", "--show-formats")
    assert "VK_KHR_swapchain" not in capabilities()["extensions"]
    text = vulkaninfo("--vulkan=graphics")
    assert "QUEUE_GRAPHICS | QUEUE_COMPUTE" in text and "not conformant" in text
    for feature in ["fragmentStoresAndAtomics", "textureCompressionBC"]:
        assert re.search(rf"{feature} += true", text)
        assert re.search(rf"{feature} += false", vulkaninfo(""))


def test_every_function_of_the_core_and_the_extensions_resolves() -> None:
    offered = VERSIONS | set(
        re.findall(r"(VK_\w+) +: extension revision", vulkaninfo("--vulkan=graphics"))
    )
    # The loader and the layer add their own.
    offered -= {"VK_EXT_debug_marker", "VK_EXT_validation_cache", "VK_LUNARG_direct_driver_loading"}
    root = ElementTree.parse(REGISTRY).getroot()
    names = {
        command.attrib["name"]
        for part in root.findall("feature") + root.findall("extensions/extension")
        if part.get("name") in offered
        for group in part.findall("require")
        for command in group.findall("command")
    }
    assert {"vkCmdDispatch", "vkCmdPushDescriptorSetKHR", "vkCreateSwapchainKHR"} <= names
    find = ctypes.CDLL(str(DRIVER)).vk_icdGetInstanceProcAddr
    find.argtypes, find.restype = [ctypes.c_void_p, ctypes.c_char_p], ctypes.c_void_p
    missing = [name for name in sorted(names) if not find(None, name.encode())]
    # These two need extensions that the driver lacks as well.
    unreachable = {"vkCmdWriteBufferMarker2AMD", "vkGetQueueCheckpointData2NV"}
    assert {name for name in missing if not OF_THE_LOADER.match(name)} <= unreachable
    assert not find(None, b"vkCmdTraceRaysKHR")


REQUIRED_FEATURES = """
    robustBufferAccess multiview subgroupBroadcastDynamicId imagelessFramebuffer hostQueryReset
    uniformBufferStandardLayout shaderSubgroupExtendedTypes separateDepthStencilLayouts
    timelineSemaphore shaderTerminateInvocation shaderDemoteToHelperInvocation privateData
    pipelineCreationCacheControl synchronization2 shaderZeroInitializeWorkgroupMemory
    robustImageAccess subgroupSizeControl computeFullSubgroups dynamicRendering maintenance4
    shaderIntegerDotProduct inlineUniformBlock vulkanMemoryModel vulkanMemoryModelDeviceScope
    bufferDeviceAddress
"""
LEAST_LIMITS = {
    "maxImageDimension2D": 4096,
    "maxImageDimension3D": 256,
    "maxImageArrayLayers": 256,
    "maxTexelBufferElements": 65536,
    "maxUniformBufferRange": 16384,
    "maxStorageBufferRange": 1 << 27,
    "maxPushConstantsSize": 128,
    "maxComputeSharedMemorySize": 16384,
    "maxComputeWorkGroupInvocations": 128,
    "maxPerSetDescriptors": 1024,
    "maxMemoryAllocationSize": 1 << 30,
    "maxBufferSize": 1 << 30,
    "maxInlineUniformBlockSize": 256,
    "maxPushDescriptors": 32,
}


@pytest.mark.parametrize("target", ["scalar32", "wave64", "mobile"])
def test_the_features_and_limits_that_vulkan_requires(target: str) -> None:
    features, limits = (fields(f"--target={target}", part) for part in ("features", "properties"))
    assert [name for name in REQUIRED_FEATURES.split() if not features[name]] == []
    assert [name for name, least in LEAST_LIMITS.items() if limits[name] < least] == []
    assert limits["minSubgroupSize"] <= limits["subgroupSize"] <= limits["maxSubgroupSize"]
    for name, limit in limits.items():
        if "UpdateAfterBind" in name and name.startswith("max"):
            assert limit >= limits.get(name.replace("UpdateAfterBind", ""), 1), name
