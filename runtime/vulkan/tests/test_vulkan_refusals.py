"""Bad input and exhausted memory give error codes, and messages that name the cause."""

import pytest
from vulkan_programs import cases_of, run_cases

CAUSES = {
    "not_spirv": "trefoil: error: word 0: invalid SPIR-V: the magic number is missing",
    "no_such_entry_point": "no compute shader named `mane`",
    "damaged_modules": "the module ends inside an instruction",
    "too_much_shared_memory": "bytes of local memory, but the target has",
    "exhausted_heap": None,
    "exhausted_address_space": None,
    "no_such_memory_type": "2 types of memory, so none has the number 31",
    "an_image_that_is_too_large": "texels a side",
    "a_copy_past_the_end": "16 bytes at offset 8 do not fit a buffer of 16 bytes",
    "no_set_is_bound": "`B` (set 0, binding 0): no descriptor set is bound there",
    "a_descriptor_of_another_kind": "`B` (set 0, binding 0): the shader takes a buffer, but",
    "a_missing_feature": "lacks feature number 5 of VkPhysicalDeviceFeatures",
    "no_device": None,
    "a_null_sampler": "a VkSampler is needed, but the handle is null",
    "drawing": "(vkCreateGraphicsPipelines) is not supported: Trefoil has no rasteriser",
}


@pytest.mark.parametrize("case", cases_of("refusals"))
def test_refusal(case: str) -> None:
    done = run_cases("refusals", "--vulkan=graphics", case, NO_LAYER="1")
    assert done.returncode == 0
    assert "panicked" not in done.stderr and "internal error" not in done.stderr
    cause = CAUSES[case]
    assert cause in done.stderr if cause else done.stderr == ""


def test_a_timeout_loses_the_device() -> None:
    # Older layers take the objects of a lost device to be still in use.
    done = run_cases("planted", "--timeout=200ms", "endless_loop", NO_LAYER="1")
    assert "endless.comp:" in done.stderr and "in kernel `endless`" in done.stderr
    assert "the device is lost" in done.stderr
