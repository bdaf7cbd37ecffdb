"""What a visitor can ask of the findings, and what a manager can add to them."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.validators import RegexValidator

from crowdtruth.errors import InputError
from earmark.results.dashboard.models import Extras

# Freesound, when the paper projected its cost.
DEFAULT_SIZE = 300_000
MAX_SIZE = 10**9


class SizeForm(forms.Form):
    size = forms.IntegerField(label="Sounds", min_value=1, max_value=MAX_SIZE, required=False)


class CostForm(forms.ModelForm[Extras]):
    currency = forms.CharField(
        validators=[RegexValidator(r"^[A-Za-z]{3}$", "Give its three letters, such as USD.")]
    )
    cost = forms.DecimalField(min_value=0, max_digits=12, decimal_places=2, required=False)

    class Meta:
        model = Extras
        fields = ["cost", "currency"]

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"]).upper()


def projected_size(query: Mapping[str, Any]) -> int:
    """The number of sounds to project to."""
    return _checked(SizeForm(query))["size"] or DEFAULT_SIZE


def with_cost(extras: Extras, given: Mapping[str, Any]) -> Extras:
    """`extras` with this cost and currency, not yet saved. No cost leaves it to the ledger."""
    currency = given.get("currency") or extras.currency or extras.study.currency
    _checked(CostForm({"cost": given.get("cost"), "currency": currency}, instance=extras))
    return extras


def _checked(form: forms.BaseForm) -> dict[str, Any]:
    for name, errors in form.errors.items():
        raise InputError(f"The {name} is not right. {errors[0]}")
    return form.cleaned_data
