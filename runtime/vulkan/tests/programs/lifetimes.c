// Programs that open the driver several times, or never close it.
#include "harness.h"

static void work(void) {
    Buffer x = iota(4);
    USE(STORAGE(x));
    SHADER(DOUBLE_AND_ADD);
    PUSH(0, uint32_t, 1);
    run(1);
    ALL_EQUAL(x.words, 1, 3, 5, 7);
}

// The loader unloads the driver with the last instance.
CASE(one_instance_after_another) {
    FOR(i, 3) {
        work();
        destroy_owned();
        close_device();
        open_device();
        create_pools();
        commands = begin(command_pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    }
}

CASE(exit_while_a_queue_waits) {
    work();
    VkSemaphore never = CREATE(Semaphore, SEMAPHORE, INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE));
    OK(vkQueueSubmit2(queue, 1, INFO(SubmitInfo2, SUBMIT_INFO_2, NULL, 0, 1,
        INFO(SemaphoreSubmitInfo, SEMAPHORE_SUBMIT_INFO, NULL, never, 1, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT)), NULL));
    printf("passed %s\n", current_case);
    exit(failures);
}
