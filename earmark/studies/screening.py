"""Screening questions as a researcher types them."""

from typing import TypedDict

from crowdtruth.errors import InputError

ADMITS = "+"
# Word processors turn a hyphen into a dash.
TURNS_AWAY = "-–—−"
EXAMPLE = "What is your first language?\n+ English\n- Another language"


class Question(TypedDict):
    question: str
    options: list[str]
    accepted: list[str]


def read_questions(text: str) -> list[Question]:
    r"""Each question is a line. Its answers follow, after + if they admit someone and - if not.

    >>> read_questions("Do you hear well?\n+ Yes\n- No")
    [{'question': 'Do you hear well?', 'options': ['Yes', 'No'], 'accepted': ['Yes']}]
    """
    questions: list[Question] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        mark, answer = line[0], line[1:].strip()
        if mark not in ADMITS + TURNS_AWAY:
            questions.append({"question": line, "options": [], "accepted": []})
        elif not questions:
            raise InputError(f"The answer “{answer}” needs a question above it.")
        elif not answer or answer in questions[-1]["options"]:
            raise InputError(f"“{questions[-1]['question']}” has an empty or a repeated answer.")
        else:
            questions[-1]["options"].append(answer)
            if mark == ADMITS:
                questions[-1]["accepted"].append(answer)
    for each in questions:
        if len(each["options"]) < 2:
            raise InputError(
                f"“{each['question']}” needs two answers or more below it, each after + or -."
            )
        if not each["accepted"]:
            raise InputError(f"“{each['question']}” admits nobody. Put + before an answer.")
    return questions


def write_questions(questions: list[Question]) -> str:
    """The text that `read_questions` reads as these questions."""
    blocks = []
    for each in questions:
        answers = [f"{'+' if one in each['accepted'] else '-'} {one}" for one in each["options"]]
        blocks.append("\n".join([each["question"], *answers]))
    return "\n\n".join(blocks)
