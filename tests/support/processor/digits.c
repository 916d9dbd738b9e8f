/* Trains on digits, and then times their classification with the core and without it. */
#include "digits_driver.h"
#include "digits_rows.h"
#include "system.h"

static int16_t weights[10][DIGITS_WEIGHTS_COUNT];

/* No sum can pass 32 bits, since the core's own scores have fewer. `noipa` keeps the call between
 * the two readings of the clock. */
__attribute__((noipa)) static int classify_alone(const digits_row_t *row)
{
    int best = 0;
    int32_t best_score = INT32_MIN;
    for (int number = 0; number < 10; number++) {
        int32_t score = weights[number][DIGITS_FEATURES];
        for (int feature = 0; feature < DIGITS_FEATURES; feature++)
            score += weights[number][feature] * row->codes[feature];
        if (score > best_score)
            best = number, best_score = score;
    }
    return best;
}

void run_digits(uintptr_t base)
{
    digits_device_t core;
    digits_outcome_t outcome;
    digits_result_t result;
    digits_weight_t plane[DIGITS_WEIGHTS_COUNT];

    MUST(digits_open(&core, base, 10000));
    for (int row = 0; row < TRAINING_ROWS; row++)
        MUST(digits_load(&core, &rows[row], labels[row]));
    MUST(digits_train(&core, EPOCHS, &outcome));
    print(outcome.converged), print((int32_t)outcome.checks), print((int32_t)outcome.updates);

    for (int row = TRAINING_ROWS; row < TRAINING_ROWS + ONLINE_ROWS; row++)
        MUST(digits_learn(&core, &rows[row], labels[row], &result));
    for (int number = 0; number < 10; number++) {
        MUST(digits_read_weights(&core, number, plane));
        for (int index = 0; index < DIGITS_WEIGHTS_COUNT; index++)
            print(weights[number][index] = (int16_t)plane[index]);
    }

    for (int row = TRAINING_ROWS + ONLINE_ROWS; row < ROWS; row++) {
        uint32_t began = CYCLE;
        digits_error_t error = digits_predict(&core, &rows[row], &result);
        uint32_t between = CYCLE;
        int alone = classify_alone(&rows[row]);
        uint32_t ended = CYCLE;
        MUST(error);
        print(result.prediction), print(result.score), print(alone);
        print((int32_t)(between - began)), print((int32_t)(ended - between));
    }
}
