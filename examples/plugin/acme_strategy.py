"""A strategy in which the model drafts a solution, and then reviews it."""

from thoughtdag import Thought, generate, prompt


@prompt(str)
def draft(problem: str) -> str:
    return f'{problem}\nThink step by step, and end with "The answer is".'


@prompt(str)
def review(problem: str, solution: str) -> str:
    return f"{problem}\nWrite this solution again, with any mistake corrected:\n{solution}"


def reviewed(problem: Thought[str], *, rounds: int = 1) -> Thought[str]:
    solution = generate(draft, problem).first()
    for _ in range(rounds):
        solution = generate(review, problem, solution).first()
    return solution
