/* The program of test_processor.py. Each part ends with END, and prints what the test compares. */
#include "grader_driver.h"
#include "kernel_driver.h"
#include "system.h"

#define END INT32_MIN
#define GRADER_BASE BASE(1)

#include "fpga_example.c"
#include "processor_example.c"

void run_digits(uintptr_t base);

static void run_examples(void)
{
    const char *name = grade(4.5, 2);
    for (; name && *name; name++)
        print(*name);
    print(END);
    REG(GRADER_CONTROL_OFFSET) = GRADER_CONTROL_STOP;
    wait_until_idle();
    REG(GRADER_CONTROL_OFFSET) = GRADER_CONTROL_CLEAR_WEIGHTS;
    print(train_then_predict()), print(train_then_predict());
    print(END);
}

/* The examples have left a stream running. */
static void run_mistakes(void)
{
    static const grader_row_t row = {{16, 16}};
    static const grader_weight_t fitting[] = {-7, 5, 3}, too_large[] = {1, INT32_MAX, 1};
    grader_weight_t weights[3];
    grader_device_t core;
    grader_result_t result;
    grader_outcome_t outcome;
    kernel_device_t other;

    print(kernel_open(&other, GRADER_BASE, 100));
    print(grader_open(&core, GRADER_BASE, 1000));
    print(grader_load(&core, &row, 2)), print(grader_learn(&core, &row, -1, &result));
    print(grader_train(&core, 0, &outcome)), print(grader_read_weights(&core, 1, weights));
    MUST(grader_write_weights(&core, 0, fitting));
    print(grader_write_weights(&core, 0, too_large));

    /* A program dies with a result half read. */
    MUST(grader_predict(&core, &row, &result));
    REG(GRADER_ROW_OFFSET) = 0x7f7f;
    while (!(REG(GRADER_LEVELS_OFFSET) & GRADER_LEVELS_WAITING_MASK)) {}
    (void)REG(GRADER_RESULT_OFFSET);
    MUST(grader_open(&core, GRADER_BASE, 1000));
    MUST(grader_predict(&core, &row, &result));
    print(result.score), print(result.prediction);

    int loaded = 0;
    MUST(grader_clear_rows(&core));
    print(grader_train(&core, 1, &outcome));
    while (grader_load(&core, &row, loaded % 2) == GRADER_OK)
        loaded++;
    print(loaded), print(grader_load(&core, &row, 0));
    core.patience = 20;
    print(grader_train(&core, UINT32_MAX, &outcome));
    MUST(grader_clear_weights(&core));
    MUST(grader_read_weights(&core, 0, weights));
    print(weights[0] | weights[1] | weights[2]), print((int32_t)REG(GRADER_ERRORS_OFFSET));
    print(END);
}

static void run_kernel(void)
{
    static const double values[4][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
    kernel_row_t rows[4];
    kernel_device_t core;
    kernel_result_t result;
    kernel_outcome_t outcome;

    MUST(kernel_open(&core, BASE(2), 10000));
    for (int row = 0; row < 4; row++) {
        MUST(kernel_quantise(&rows[row], values[row], false));
        MUST(kernel_load(&core, &rows[row], row == 1 || row == 2));
    }
    print(kernel_predict(&core, &rows[0], &result));
    print(kernel_train(&core, KERNEL_BUILT_EPOCHS_VALUE + 1, &outcome));
    MUST(kernel_train(&core, KERNEL_BUILT_EPOCHS_VALUE, &outcome));
    for (int row = 0; row < 4; row++) {
        MUST(kernel_predict(&core, &rows[row], &result));
        print(result.prediction), print((int32_t)(result.score >> 32)), print((int32_t)result.score >> 1);
    }
    print(END);
}

int main(void)
{
    run_digits(BASE(0));
    print(END);
    run_examples();
    run_mistakes();
    run_kernel();
    return 0;
}
