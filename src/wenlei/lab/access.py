"""Who may see what. Anything else does not exist, as far as they can tell."""

from typing import Any

from django.db.models import Q
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from wenlei.lab.models import Dataset, Job


def visible_datasets(request: HttpRequest) -> Any:
    return Dataset.objects.filter(Q(owner=request.user) | Q(shared=True))


def dataset_for(request: HttpRequest, number: int, *, read: bool = True, own: bool = False) -> Dataset:
    """`read` asks for one whose rows are ready."""
    dataset = get_object_or_404(visible_datasets(request), pk=number)
    if (read and dataset.summary is None) or (own and dataset.owner_id != request.user.pk):
        raise Http404
    return dataset


def job_for(request: HttpRequest, number: int, **conditions: Any) -> Job:
    """A person keeps their runs on a corpus only while they can see the corpus."""
    jobs = Job.objects.filter(Q(owner=request.user) | Q(kind__in=Job.OF_THE_CORPUS))
    jobs = jobs.filter(dataset__in=visible_datasets(request)).select_related("dataset")
    return get_object_or_404(jobs, pk=number, **conditions)


def runs_of(request: HttpRequest, dataset: Dataset) -> Any:
    return dataset.jobs.filter(owner=request.user, kind=Job.Kind.TRAIN).order_by("-pk")
