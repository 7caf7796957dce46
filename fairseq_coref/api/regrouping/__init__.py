"""Mending what the network joins or splits over long distances, by names and genders."""

from fairseq_coref.api.regrouping.groups import regroup

__all__ = ["regroup"]
