from fixtron.sim import simulate
from support import assert_known_answer, each_known_answer, known_problem


@each_known_answer
def test_the_hardware_gives_the_known_answer(case):
    run = simulate(known_problem(case), trace=True)
    assert run.difference is None
    assert_known_answer(run.result.as_dict(), case)
