"""List the replies of a language model that are most likely wrong, and grade them all by a rule.

python examples/language_model.py
"""

import faultsift as fs

MODEL = "google/flan-t5-small"
STORY = "Mira left Lisbon on Monday with three boxes. Her brother Tom met her in Porto two days later."
ANSWERS = {
    "Who met Mira?": "Tom",
    "Which city did Mira leave?": "Lisbon",
    "Where did Tom meet her?": "Porto",
    "How many boxes did she take?": "three",
    "On which day did Mira leave?": "Monday",
    "On which day did they meet?": "Wednesday",
    "Who is Tom's sister?": "Mira",
}


def main() -> None:
    prompts = [f"{question}\n\n{STORY}" for question in ANSWERS]
    pool = fs.capture(MODEL, prompts, ids=list(ANSWERS), labels=list(ANSWERS.values()), judge="contains")
    order = fs.rank(pool, budget=len(pool))
    print(
        pool.take(pool.rows(order["id"])).to_pandas()[["id", "output", "logprob_sum", "contains"]].to_string()
    )


if __name__ == "__main__":
    main()
