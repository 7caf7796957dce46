"""Whether a trained model suits the data, the flags and the others of its ensemble."""

from collections.abc import Sequence
from dataclasses import replace

from fairseq_coref.augment import PreparedFolder
from fairseq_coref.errors import InputError
from fairseq_coref.translation.options import Given, InputOptions
from fairseq_coref.translation.spec import TranslatorSpec


def spec_in_use(stored: TranslatorSpec | None, asked: TranslatorSpec | None, given: Given) -> TranslatorSpec:
    """A checkpoint's spec, checked against the data and the flags. A stock checkpoint has none, and gets `asked`.

    Flags may repeat what a checkpoint says, but cannot change it.
    """
    for flag in (stored.inputs if stored else InputOptions()).contrary(given):
        raise InputError(f"{flag.spelled} differs from how the model was trained; leave it out, the checkpoint has it")
    if stored and asked:
        stored.vocabulary.require_same(asked.vocabulary, "the model")
        return replace(stored, languages=asked.languages)
    if asked:
        asked.vocabulary.require_new_embeddings()
    if spec := stored or asked:
        return spec
    raise InputError("the checkpoint was not trained with --task coref_translation")


def ensemble_spec(members: Sequence[TranslatorSpec]) -> TranslatorSpec:
    """What all the models can read."""
    first, inputs = members[0], members[0].inputs
    for other in members[1:]:
        other.vocabulary.require_same(first.vocabulary, "the model")
        if inputs.in_effect() != other.inputs.in_effect():
            raise InputError(
                "the models of an ensemble must be of one kind, with the same labels, annotation and context"
            )
        require_same_resolver(first, other.resolver_signature, "the next one")
        inputs = inputs.limited(*other.max_positions)
    return replace(first, inputs=inputs)


def require_suitable_data(spec: TranslatorSpec, folder: PreparedFolder, split: str) -> None:
    """Clusters that were sought in another window would differ from those of training."""
    inputs = spec.inputs
    spec.vocabulary.require_same(TranslatorSpec.of_folder(folder).vocabulary, "the model")
    if folder.context < inputs.window_context or (inputs.needs_clusters and folder.context != inputs.window_context):
        raise InputError(
            f"{folder.path} was prepared with a context of {folder.context} sentences, "
            f"but the model needs {inputs.window_context}"
        )
    if inputs.vector_dim not in (0, folder.vector_dim):
        raise InputError(
            f"the model reads mention vectors of size {inputs.vector_dim}; prepare {folder.path} with "
            "--mention-vectors and the resolver that it was trained with"
        )
    require_same_resolver(spec, folder.resolver_signature(split), f"{split} in {folder.path}")
    if inputs.needs_clusters and not folder.split(split).has_clusters:
        raise InputError(f"{folder.path}: {split!r} has no clusters; prepare it with --resolver or a cluster file")


def require_same_resolver(model: TranslatorSpec, signature: str | None, origin: str) -> None:
    """Models and folders from before signatures have none, and pass."""
    if model.inputs.vector_dim and signature and model.resolver_signature not in (None, signature):
        raise InputError(
            f"the model reads the mention vectors of the resolver {model.resolver}, and {origin} has another's; "
            "use that very checkpoint, or an export of it"
        )
