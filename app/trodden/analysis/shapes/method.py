"""A way to compare series: a preparation, then a measure."""

from collections.abc import Sequence
from dataclasses import dataclass

from trodden.analysis.series import check_dims
from trodden.analysis.shapes import elastic, lockstep
from trodden.analysis.shapes.budget import Budget
from trodden.analysis.shapes.collection import Collection
from trodden.analysis.shapes.metric import Measure, MeasureName, Metric
from trodden.analysis.shapes.preparation import Preparation
from trodden.analysis.shapes.steps import PreparationStep
from trodden.domain.arrays import Floats

METRICS: dict[MeasureName, type[Metric]] = {
    "euclidean": lockstep.Euclidean,
    "cosine": lockstep.Cosine,
    "mahalanobis": lockstep.Mahalanobis,
    "pearson": lockstep.Pearson,
    "spearman": lockstep.Spearman,
    "kendall": lockstep.Kendall,
    "sax": lockstep.Mindist,
    "dtw": elastic.Dtw,
    "frechet": elastic.Frechet,
    "hausdorff": elastic.Hausdorff,
    "lcss": elastic.Lcss,
}


@dataclass(frozen=True)
class Method:
    steps: Sequence[PreparationStep]
    measure: Measure
    budget: Budget

    def metric_for(self, *prepared: Collection) -> Metric:
        metric = METRICS[self.measure.measure](self.measure, self.budget)
        metric.learn(*prepared)
        return metric

    def prepared(self, series: Collection, *others: Collection) -> list[Collection]:
        """The preparation learns from `series` alone, and treats the others alike."""
        for other in others:
            check_dims(other.many[0], other.name(0), series.many[0], series.name(0))
        prepare, series = Preparation.fit(self.steps, series, self.budget)
        return [series, *map(prepare, others)]

    def distances(self, series: Collection, others: Collection | None) -> Floats:
        """The preparation learns from the side with more points."""
        if others is None:
            pool = self.prepared(series)
        elif series.points >= others.points:
            pool = self.prepared(series, others)
        else:
            pool = self.prepared(others, series)[::-1]
        return self.metric_for(*pool).matrix(*pool)
