"""`--arch coref_s2e`."""

from fairseq_coref.plugin.coref.model import CorefModel, FineTuningFlags, register_architecture


@register_architecture("coref_s2e", FineTuningFlags)
class StartEndModel(CorefModel):
    pass
