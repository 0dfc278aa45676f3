"""How well each method predicts a left-out machine's other fields from its 10×10 cm scans.

With --starter, also refits the starter model on all the machines and saves it in the package.
"""

import sys
from dataclasses import replace

import pandas as pd
from public_scans import CREDIT, for_fitting, public_sets

from rtqa.scans.evaluation.run import evaluate
from rtqa.scans.model import TASK
from rtqa.scans.training import left_out_models, train
from rtqa.store.folders import STARTERS

if __name__ == "__main__":
    sets = public_sets()
    evaluation = evaluate(sets, models=left_out_models(for_fitting(sets)))
    for title, rows in vars(evaluation).items():
        print(f"\n{title}\n{pd.DataFrame(rows).to_string() if isinstance(rows, list) else rows}")
    if "--starter" in sys.argv:
        model = train(for_fitting(sets), trained_on=CREDIT)
        card = replace(model.card, starter=True, accuracy=evaluation.accuracy)
        replace(model, card=card).to_folder().save(STARTERS / TASK)
