from fixtron.model import train
from support import assert_known_answer, each_known_answer, each_margin_and_classes_answer, known_problem


@each_known_answer
def test_model(case):
    assert_known_answer(train(known_problem(case), trace=True).as_dict(), case)


@each_margin_and_classes_answer
def test_margin_and_classes(case):
    assert_known_answer(train(known_problem(case), trace=True).as_dict(), case)
