"""The few hard limits on the network's log odds. They go by the fields' types and values."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records import layout
from howalike.kernels.records.features import FIELD_FEATURE_NAMES
from howalike.records.comparison import ComparisonVectors, Pairs
from howalike.records.record_store import RecordStore
from howalike.records.schema.fields import Schema
from howalike.records.schema.type_inference import METADATA_HINTS
from howalike.records.scoring.competition import Floats

Mask = NDArray[np.bool_]
_MIN_COPY_LOGIT = 4.0
_MAX_CONFLICT_LOGIT = -0.5  # The pair is kept apart, and still shown as doubtful.
_MIN_SURE_LOGIT = 1.0
_MIN_DOUBTFUL_LOGIT = -1.5
_MIN_DOUBTFUL_SIMILARITY = 0.7
_MIN_OBSERVATION_COUNT = 12
_ANY_DIFFERENCE = layout.MISSING - 1
_MIN_TYPO_FREQUENCY_GAP = round(255 * math.log(40) / 7)  # a ratio of 40, on the scale of the frequency features
_MIN_PRECEDENTS = 4
_MIN_PRECEDENT_FRACTION = 0.06
_MIN_PLAIN_FRACTION = 0.01
_MIN_CONFIRMING_MATCHES = 20
_CONTACT_KINDS = ("phone", "email", "address")
_WORDS = layout.OTHER_WORD | layout.EXTRA_WORD
_ADDITIONS = layout.EXTRA_WORD | layout.EXTRA_NUMBER
_CONFLICTS = _WORDS | _ADDITIONS | layout.OTHER_NUMBER | layout.TRANSPOSED | layout.OTHER_DIACRITIC
_NEAR_MISSES = layout.POSSIBLE_TYPO | layout.ABBREVIATION
_RETYPING = layout.TYPO | _NEAR_MISSES | layout.TRUNCATED | layout.NICKNAME


def _get_feature(vectors: ComparisonVectors, name: str) -> NDArray[np.uint8]:
    return vectors.field_features[:, :, FIELD_FEATURE_NAMES.index(name)]


def _is_within_edits(vectors: ComparisonVectors, edit_count: int) -> Mask:
    inverses = np.maximum(_get_feature(vectors, "inverse_edits"), _get_feature(vectors, "written_inverse_edits"))
    return inverses >= 255 // (1 + edit_count)


class ConflictDetector(NamedTuple):
    """Finds differences that make another entity unless the table shows otherwise. Each mask has an entry per field."""

    is_text: Mask
    is_person: Mask
    is_contact: Mask
    is_metadata: Mask
    is_source: Mask
    is_url: Mask
    is_birth_date: Mask
    is_identifier: Mask
    is_exact: Mask  # One other digit makes another value.
    is_linkage: bool

    @classmethod
    def from_schema(cls, schema: Schema) -> Self:
        kinds = np.array([field.type.kind for field in schema.fields])
        is_text = np.array([field.type.method <= layout.AS_NAME for field in schema.fields])
        is_contact = np.isin(kinds, _CONTACT_KINDS)
        is_birth_date = np.array([field.hint == "birth_date" for field in schema.fields])
        is_personal = is_birth_date | (kinds == "code")
        is_exact = ~is_text & ~is_contact & ~(is_personal & (kinds[0] == "person"))
        is_metadata = np.array([field.hint in METADATA_HINTS for field in schema.fields]) & (len(kinds) > 1)
        is_identifier = ~is_text & (kinds != "date")
        is_source = np.array([field.hint == "source" for field in schema.fields])
        masks = is_text, kinds == "person", is_contact, is_metadata, is_source, kinds == "url", is_birth_date
        return cls(*masks, is_identifier, is_exact, len(schema.table_names) == 2)

    def find_conflicts(self, vectors: ComparisonVectors) -> Mask:
        """Return, for each pair and field, whether its values conflict."""
        differences = vectors.differences
        if len(self.is_text) == 1:  # Nothing can confirm that a short word or an identifier is only mistyped.
            is_one_token = (_get_feature(vectors, "min_token_count") == 0) | ~self.is_text
            return (differences & _CONFLICTS > 0) | (is_one_token & (differences & _NEAR_MISSES > 0))
        is_middle_name = self.is_person & (differences & layout.TRUNCATED == 0) | (differences & layout.NICKNAME > 0)
        is_middle_name &= (differences & _ADDITIONS > 0).sum(1, keepdims=True) == 1
        harmless = np.where(is_middle_name, _ADDITIONS, 0) | np.where(_is_within_edits(vectors, 1), _WORDS, 0)
        conflicts = differences & ~harmless & _CONFLICTS > 0
        conflicts |= self.is_exact & (differences & layout.POSSIBLE_TYPO > 0)
        # A number that stands in another column, as a debit does beside a credit.
        is_displaced = (_get_feature(vectors, "one_missing") > 0) & (_get_feature(vectors, "max_found_code") > 0)
        conflicts |= is_displaced & (is_displaced.sum(1, keepdims=True) == 2) & ~self.is_contact

        is_equal = differences == 0
        is_confirmed = (is_equal & ~self.is_person)[:, 1:].any(1, keepdims=True)
        # Two sources word one thing differently, so between them an equal amount or identifier outweighs a conflict.
        is_identified = self.is_linkage & (is_equal & self.is_identifier).any(1, keepdims=True)
        return conflicts & ~self.is_metadata & ~(self.is_contact & is_confirmed) & ~is_identified

    def find_evident_duplicates(self, vectors: ComparisonVectors) -> Mask:
        """Find pairs with one name that differ only in a rare typo of a common value, or in the source of one URL.

        So is a person with one birth date and two equal contact details, whose other contact details have changed.
        """
        differences = vectors.differences & _ANY_DIFFERENCE
        frequency_gaps = _get_feature(vectors, "max_log_frequency") - _get_feature(vectors, "min_log_frequency")
        is_typo = (differences & ~np.uint16(layout.TYPO | layout.POSSIBLE_TYPO) == 0) & _is_within_edits(vectors, 1)
        is_rare_typo = is_typo & self.is_text & ~self.is_person & (frequency_gaps >= _MIN_TYPO_FREQUENCY_GAP)
        has_one_url = ((vectors.differences == 0) & self.is_url).any(1, keepdims=True)
        is_explained = is_rare_typo | (self.is_source & has_one_url)
        is_evident = ((differences == 0) | is_explained).all(1) & ((differences > 0).sum(1) == 1)
        is_equal = vectors.differences == 0
        is_one_person = self.is_person[0] & (is_equal & self.is_birth_date).any(1)
        is_one_person &= (is_equal & self.is_contact).sum(1) >= 2
        is_one_person &= ((differences == 0) | self.is_contact | self.is_metadata).all(1)
        return (is_evident | is_one_person) & is_equal[:, 0]

    def has_precedent(self, sample: ComparisonVectors, logits: Floats, copy_count: float) -> bool:
        """Return whether conflicts beyond a typo are usual among the sure matches of `sample`.

        Within one table, such a match must also show that it was typed twice, as the rows of a ledger do not.
        With one field or few matches, nothing confirms the network, so some matches must be free of conflicts.
        `copy_count` is the number of exact copies in as much of the table.
        """
        best = np.zeros(sample.left.max(initial=0) + 1, np.float32)
        np.maximum.at(best, sample.left, logits)
        sure = sample[(logits >= _MIN_SURE_LOGIT) & ((logits >= best[sample.left]) | (not self.is_linkage))]
        conflicts = self.find_conflicts(sure)
        is_precedent = (conflicts & ~_is_within_edits(sure, 2)).any(1)
        if not self.is_linkage:
            is_unconfirmed = len(self.is_text) == 1 or len(sure) < _MIN_CONFIRMING_MATCHES
            if is_unconfirmed and (~conflicts.any(1)).sum() + copy_count <= _MIN_PLAIN_FRACTION * len(sure):
                return False
            is_reformatted = _get_feature(sure, "equivalent") > _get_feature(sure, "identical")
            is_retyped = (sure.differences & _RETYPING > 0) & self.is_text | is_reformatted
            is_retyped &= ~conflicts | (np.arange(len(self.is_text)) == 0)  # Messages share similar words by chance.
            is_precedent &= ((is_retyped | (_get_feature(sure, "one_missing") > 0)) & ~self.is_metadata).any(1)
        return bool(is_precedent.sum() >= max(_MIN_PRECEDENTS, _MIN_PRECEDENT_FRACTION * (len(sure) + copy_count)))


def _find_certain_duplicates(pairs: Pairs, differences: NDArray[np.uint16], store: RecordStore) -> Mask:
    """Find equal rows that are complete or have a name, and rows of one company that differ in nothing."""
    schema = store.schema
    is_present = differences != layout.MISSING
    type_name = schema.fields[0].type_name
    has_name = is_present[:, 0] & (type_name in ("person", "company", "text"))
    if schema.has_row_key:  # Equal rows may then be separate observations, which only a larger table can show.
        return (pairs.left == pairs.right) & has_name & (len(store.record_ids[0]) < _MIN_OBSERVATION_COUNT)
    is_one_company = (type_name == "company") & (store.left_count is None) & (differences & _ANY_DIFFERENCE == 0).all(1)
    return (pairs.left == pairs.right) & (is_present.all(1) | has_name) | is_one_company & has_name


def apply_constraints(
    logits: Floats,
    pairs: Pairs,
    differences: NDArray[np.uint16],
    similarities: NDArray[np.uint8],
    has_conflict: Mask,
    is_evident: Mask,
    store: RecordStore,
) -> Floats:
    """Return `logits` within their limits. `has_conflict` marks the pairs with a conflict that lacks a precedent."""
    min_logits = np.where(pairs.left == pairs.right, _MIN_COPY_LOGIT, _MIN_SURE_LOGIT).astype(np.float32)
    logits = np.where(
        is_evident | _find_certain_duplicates(pairs, differences, store), np.maximum(logits, min_logits), logits
    )
    # Without a precedent, a longer name may be a variant or a rewording. The user is shown the pair.
    is_longer_name = (differences[:, 0] == layout.EXTRA_WORD) & (differences[:, 1:] & _ANY_DIFFERENCE == 0).all(1)
    is_doubtful = has_conflict & is_longer_name & (similarities >= 255 * _MIN_DOUBTFUL_SIMILARITY)
    logits = np.where(is_doubtful, np.maximum(logits, _MIN_DOUBTFUL_LOGIT), logits)
    # The order among such pairs is kept, so that a row's best candidate stays its best.
    limited = _MAX_CONFLICT_LOGIT - np.logaddexp(0, _MAX_CONFLICT_LOGIT - logits)
    logits = np.where(has_conflict, limited, logits)
    # A record without values is no entity.
    return np.where(store.is_empty[pairs.left] | store.is_empty[pairs.right], -np.inf, logits)
