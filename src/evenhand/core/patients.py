"""Which cases are one patient's."""

import numpy as np

from evenhand.core.arrays import Ints
from evenhand.core.attributes import attribute_kind
from evenhand.core.cases import Cases
from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.core.predictions import PredictionTask
from evenhand.core.words import name_key


def patient_column(cases: Cases) -> str | None:
    """A column that names each case's patient, where some cases share one."""
    for column in cases.attributes:
        is_patient = name_key(column) in ("patient", "patientid", "subject", "subjectid")
        if is_patient and cases.text[column].drop_nulls().is_duplicated().any():
            return column
    return None


def patient_numbers(cases: Cases, cluster: str | None) -> Ints:
    """Each case's patient: by a column of patients, or else by the clusters, unless those are sites."""
    column = patient_column(cases)
    if not column and cluster and attribute_kind(cases.column(cluster)) != "centre":
        column = cases.column(cluster)
    if not column:
        return np.arange(cases.text.height)
    # Cases with no name may all be one patient's.
    return np.asarray(cases.text[column].fill_null("").rank("dense").to_numpy(), np.int64) - 1


def check_enough_patients(task: PredictionTask, patients: Ints, least: int) -> None:
    """Even the overall figures are small cells if a class has few patients."""
    classes = task.truth if task.classes else np.zeros(len(patients))
    if min(len(np.unique(patients[classes == one])) for one in np.unique(classes)) < least:
        where = f' of "{task.name}"' * bool(task.name)
        raise InputError(f"{option('hide_below', least)} would hide all cases of one class{where}. Lower it.")


def unclustered_notes(cases: Cases) -> list[str]:
    """For a run that names no cluster."""
    if not (column := patient_column(cases)):
        return []
    return [
        f'Some cases share a "{column}", yet were taken as independent, so intervals may be too '
        f"narrow. Add --cluster {column}."
    ]
