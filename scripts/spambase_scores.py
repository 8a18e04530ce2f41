"""Write two models' out-of-fold scores on Spambase: python scripts/spambase_scores.py FILE"""

import sys
from pathlib import Path

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import calibridge as cb

MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky")),
    "forest": RandomForestClassifier(min_samples_leaf=5, random_state=0),
}


def main(path: Path) -> None:
    features = cb.load_spambase()
    table = features.pop("spam").to_frame()
    folds = StratifiedKFold(shuffle=True, random_state=0)
    for name, model in MODELS.items():
        both = cross_val_predict(model, features, table["spam"], cv=folds, method="predict_proba")
        table[name] = both[:, 1].clip(1e-4, 1 - 1e-4).round(4)
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
