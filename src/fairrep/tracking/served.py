"""The script that MLflow stores with a model and runs to load it, in place of a pickle."""

from typing import Any

import mlflow
import pandas as pd
from mlflow.pyfunc import PythonModel

import fairrep
from fairrep.serving import answer_request


class ServedModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self._model = fairrep.load(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        try:
            return answer_request(self._model, model_input)
        except fairrep.InputError as error:
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from None


mlflow.models.set_model(ServedModel())
