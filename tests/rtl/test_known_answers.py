from fixtron.sim import simulate
from support import assert_known_answer, each_known_answer, each_margin_and_classes_answer, known_problem


def check_in_hardware(case):
    run = simulate(known_problem(case), trace=True)
    assert run.difference is None
    assert_known_answer(run.result.as_dict(), case)


@each_known_answer
def test_the_hardware_gives_the_known_answer(case):
    check_in_hardware(case)


@each_margin_and_classes_answer
def test_the_hardware_gives_the_known_answer_with_a_margin_or_several_classes(case):
    check_in_hardware(case)
