"""The encoder of a column of free text."""

from collections.abc import Hashable
from itertools import batched

import numpy as np
import pandas as pd
from scipy.stats import f_oneway, rankdata
from sklearn.utils.extmath import randomized_svd

from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.features.encoders import derive_feature
from foldwise.features.frequent_words import encode_words, find_frequent_words
from foldwise.features.inner_folds import GROUP_COLUMN, InnerFolds
from foldwise.features.ngrams import NgramVectorizer, TfidfMatrix
from foldwise.features.text_ridge import Projection, cross_fit_ridge, select_covariates
from foldwise.features.text_similarity import link_similar_texts
from foldwise.utils.sampling import create_independent_rng
from foldwise.utils.weights import scale_to_effective_size
from foldwise.utils.words import MAX_TEXT_LENGTH, truncate_text

COMPONENT_COUNT = 4
MAX_NGRAM_COUNT = 50_000
MAX_COEFFICIENT_COUNT = 1_500_000

# Sizes of random samples of the training texts, in UTF-8 bytes, which approximate their number of n-grams.
MAX_COMPONENT_BYTES = 300_000
MAX_VOCABULARY_BYTES = 4_000_000
MAX_TRAINING_BYTES = 30_000_000
MAX_TRAINING_BYTES_TIMES_OUTPUTS = 400_000_000
TEXTS_PER_BATCH = 5_000

LENGTH_BIN_COUNT = 4
LENGTH_SIGNIFICANCE_LEVEL = 0.05

SUBSTITUTE_CANDIDATE_COUNT = 50
SUBSTITUTE_FILLER = "."


class TextEncoder:
    """Encode free text by its length, and by linear scores and SVD components of the TF-IDF vector of its n-grams.

    It is fitted by `fit_transform`, because training rows need cross-fitted scores. If the n-grams do not predict the
    target beyond the other columns, it stores none and keeps only the length; if that does not either, only whether a
    row has a text. Short texts also get indicators of their most frequent words.

    Attributes
    ----------
    vectorizer : NgramVectorizer or None
        The vocabulary. None if the n-grams are not used.
    uses_length : bool
        Whether the first feature is the length. Otherwise it is 1 for any text.
    projections : list of Projection
        The maps from TF-IDF vectors to the features after the length.
    words : list of str
        The words whose indicators are the last features.
    """

    def __init__(self, column_name: Hashable) -> None:
        self.column_name = column_name
        self.features = [derive_feature(column_name, "length")]
        self.uses_length = True
        self.vectorizer: NgramVectorizer | None = None
        self.projections: list[Projection] = []
        self.words: list[str] = []

    @property
    def ngram_count(self) -> int:
        """The number of stored n-grams."""
        return len(self.words) if self.vectorizer is None else len(self.vectorizer)

    def fit_transform(
        self, table: pd.DataFrame, targets: pd.DataFrame | None, covariates: np.ndarray, folds: InnerFolds
    ) -> np.ndarray:
        """Fit, and score each training row without its label, its group, later rows and nearly identical texts.

        Parameters
        ----------
        table : DataFrame
            Training rows.
        targets : DataFrame of shape (n_samples, n_outputs) or None
            What the scores predict, by the suffix of their features. None gives components and no score.
        covariates : ndarray of shape (n_samples, n_covariates)
            The other columns, without missing values. The scores predict what these do not.
        folds : InnerFolds
            The folds of the cross-fitting.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        values = table[self.column_name]
        encoded = self._fit_ngrams(values, targets, covariates, folds)
        if encoded is None:
            encoded = self._fit_length(values, targets, covariates)
        if targets is not None:
            self.words = find_frequent_words(values, folds.entities)
            self.features += [derive_feature(self.column_name, f"has “{word}”") for word in self.words]
        return np.hstack([encoded, encode_words(values, self.words)])

    def _fit_length(self, values: pd.Series, targets: pd.DataFrame | None, covariates: np.ndarray) -> np.ndarray:
        """Encode `values` by their length or, if that is uninformative, by their presence."""
        # Without another column the length is kept, because a model needs a feature that varies.
        if targets is not None and covariates.size:
            lengths = self._encode_lengths(values)[:, 0]
            self.uses_length = _is_length_informative(lengths, targets.to_numpy(), covariates)
        if not self.uses_length:
            self.features = [derive_feature(self.column_name, "present")]
        return self._encode_lengths(values)

    def _fit_ngrams(
        self, values: pd.Series, targets: pd.DataFrame | None, covariates: np.ndarray, folds: InnerFolds
    ) -> np.ndarray | None:
        """Fit the scores and the components, and encode `values`; or return None if the n-grams are uninformative."""
        rows = create_independent_rng(folds.random_state or 0).permutation(np.flatnonzero(values.notna()))
        if len(rows) < MIN_ENTITY_COUNT:
            return None
        # In random order, so that a prefix is a sample.
        texts = np.array([truncate_text(str(value)) for value in values.iloc[rows].tolist()], object)
        sizes = np.cumsum([len(text.encode(errors="replace")) for text in texts])
        output_count = 1 if targets is None else targets.shape[1]
        max_training_bytes = min(MAX_TRAINING_BYTES, MAX_TRAINING_BYTES_TIMES_OUTPUTS // output_count)
        component_text_count, vocabulary_text_count, training_text_count = 1 + np.searchsorted(
            sizes[:-1], [MAX_COMPONENT_BYTES, MAX_VOCABULARY_BYTES, max_training_bytes]
        )
        vectorizer = NgramVectorizer(
            texts[:vocabulary_text_count],
            folds.entities[rows[:vocabulary_text_count]],
            max_size=min(MAX_NGRAM_COUNT, MAX_COEFFICIENT_COUNT // output_count),
        )
        if not len(vectorizer):
            return None
        matrix = vectorizer.transform(texts[:training_text_count])

        names: list[str] = []
        fold_projections: list[tuple[Projection, np.ndarray]] = []
        if targets is not None:
            training_rows = rows[:training_text_count]
            text_groups = link_similar_texts(texts)
            weights = np.ones(len(values)) if folds.weights is None else scale_to_effective_size(folds.weights)
            fit = cross_fit_ridge(
                matrix,
                targets.to_numpy()[training_rows],
                covariates[training_rows],
                weights=weights[training_rows],
                text_groups=text_groups,
                splits=_split_rows(rows, text_groups, folds),
            )
            if fit is None:
                return None
            projection, fold_projections = fit
            self.projections.append(projection)
            names += targets.columns.tolist()
        components = _fit_components(matrix.select_rows(np.arange(min(component_text_count, training_text_count))))
        self.projections.append(components)
        self.vectorizer = vectorizer
        names += [f"component {index + 1}" for index in range(len(components.offsets))]
        self.features += [derive_feature(self.column_name, name, is_category_statistic=True) for name in names]

        encoded = self._encode_lengths(values)
        # A row whose fold has no training rows keeps the mean score, which is zero.
        encoded[rows, 1:] = 0
        for start in range(0, len(rows), training_text_count):
            batch = slice(start, start + training_text_count)
            batch_matrix = vectorizer.transform(texts[batch]) if start else matrix
            encoded[rows[batch], -len(components.offsets) :] = components.transform(batch_matrix)
            for projection, test_mask in fold_projections:
                indices = np.flatnonzero(test_mask[batch])
                scores = projection.transform(batch_matrix.select_rows(indices))
                encoded[rows[batch][indices], 1 : 1 + output_count] = scores
        return encoded

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """Return the length, the scores, the components and the word indicators. Unknown n-grams are ignored."""
        values = table[self.column_name]
        return np.hstack([self._encode_ngrams(values), encode_words(values, self.words)])

    def _encode_ngrams(self, values: pd.Series) -> np.ndarray:
        encoded = self._encode_lengths(values)
        if self.vectorizer is None:
            return encoded
        codes, texts = pd.factorize(values)
        blocks = [np.zeros((0, encoded.shape[1] - 1))]
        for batch in batched(map(str, texts.tolist()), TEXTS_PER_BATCH, strict=False):
            matrix = self.vectorizer.transform(batch)
            blocks.append(np.hstack([projection.transform(matrix) for projection in self.projections]))
        encoded[codes >= 0, 1:] = np.vstack(blocks)[codes[codes >= 0]]
        return encoded

    def _encode_lengths(self, values: pd.Series) -> np.ndarray:
        """Return a column for each feature before the word indicators, of which all but the first are missing."""
        encoded = np.full((len(values), len(self.features) - len(self.words)), np.nan)
        observed_mask = values.notna().to_numpy()
        encoded[observed_mask, 0] = list(map(len, map(str, values[observed_mask].tolist()))) if self.uses_length else 1
        return encoded

    def create_substitute(self, text: str) -> str:
        """Return a sequence of randomly drawn word n-grams that has the length of `text` and a similar encoding."""
        if self.vectorizer is None or not self.vectorizer.words.indices:
            return SUBSTITUTE_FILLER * len(text)
        frequencies = np.exp(-self.vectorizer.words.idf.astype(float))
        draws = create_independent_rng(len(text)).choice(
            np.array(list(self.vectorizer.words.indices), object),
            size=(SUBSTITUTE_CANDIDATE_COUNT, min(len(text), MAX_TEXT_LENGTH)),
            p=frequencies / frequencies.sum(),
        )
        candidates = [" ".join(ngrams)[: len(text)].ljust(len(text), SUBSTITUTE_FILLER) for ngrams in draws]
        encoded = self.transform(pd.DataFrame({self.column_name: [text, *candidates]}))
        return candidates[np.linalg.norm(encoded[1:] - encoded[0], axis=1).argmin()]


def _is_length_informative(lengths: np.ndarray, targets: np.ndarray, covariates: np.ndarray) -> bool:
    """Return whether the residuals of `targets` on `covariates` differ between quantile bins of the `lengths`."""
    is_observed = ~np.isnan(lengths)
    if is_observed.sum() < LENGTH_BIN_COUNT * MIN_ENTITY_COUNT:
        return False
    design = np.column_stack([np.ones(len(targets)), select_covariates(covariates, targets)])
    residuals = (targets - design @ np.linalg.lstsq(design, targets)[0])[is_observed]
    bins = np.ceil(LENGTH_BIN_COUNT * rankdata(lengths[is_observed]) / len(residuals))
    samples = [residuals[bins == bin_index] for bin_index in np.unique(bins)]
    if len(samples) == 1:
        return False
    return bool((f_oneway(*samples).pvalue < LENGTH_SIGNIFICANCE_LEVEL / targets.shape[1]).any())


def _split_rows(rows: np.ndarray, text_groups: np.ndarray, folds: InnerFolds) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return training and test masks over `rows`. No split has one of their `text_groups` on both sides."""
    if folds.times is None and folds.groups.max() + 1 == len(folds.groups):
        folds = InnerFolds(pd.DataFrame({GROUP_COLUMN: text_groups}), folds.random_state)
        rows = np.arange(len(rows))
    splits = []
    for train_indices, test_indices in folds.splits:
        test_mask = np.isin(rows, test_indices)
        splits.append((np.isin(rows, train_indices) & ~np.isin(text_groups, text_groups[test_mask]), test_mask))
    return splits


def _fit_components(matrix: TfidfMatrix) -> Projection:
    """Return the projection on the leading right singular vectors of `matrix`."""
    vectors = matrix.text_terms @ matrix.term_ngrams
    _, _, components = randomized_svd(vectors, COMPONENT_COUNT, n_oversamples=4, n_iter=2, random_state=0)
    return Projection(np.ascontiguousarray(components.T), np.zeros(len(components), np.float32))
