"""Huey's queues, whose workers give each job a process, so that it can be cancelled and can crash alone.

The database says what is waiting, so the queues themselves need keep nothing over a restart.
"""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from django.conf import settings
from huey import MemoryHuey
from huey.consumer import Worker

from wenlei.lab.models import Job

_LOOK_SECONDS = 0.2
# Apart, so that an upload never waits for a long training.
_QUEUE_OF = {
    "read": "files",
    "label": "labelling",
    "check": "analysis",
    "pipeline": "analysis",
    "train": "training",
}
_WORKERS = {"files": 2, "labelling": 1, "analysis": 2, "training": 2}

_stopping = threading.Event()


def _supervise(number: int) -> None:
    job = Job(pk=number)
    if not job.move((Job.State.QUEUED,), Job.State.RUNNING):
        return
    command = [
        sys.executable,
        "-P",
        "-m",
        "wenlei.lab.work",
        settings.LAB_HOME,
        str(number),
        str(os.getpid()),
    ]
    try:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, cwd=settings.LAB_HOME, start_new_session=True
        ) as process:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_LOOK_SECONDS)
                if not Job.objects.filter(pk=number, state__in=[Job.State.RUNNING, Job.State.DONE]).exists():
                    process.kill()
    finally:
        job.move(
            (Job.State.RUNNING,), Job.State.FAILED, error="The job's process ended. Memory may have run out."
        )


_QUEUES = {name: MemoryHuey(name, results=False) for name in _WORKERS}
_TASKS = {name: queue.task()(_supervise) for name, queue in _QUEUES.items()}


def submit(job: Job) -> Job:
    job.save()
    _TASKS[_QUEUE_OF[job.kind]](job.pk)
    return job


def start() -> None:
    """What was running when the server last stopped is marked, and what was waiting waits again."""
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.INTERRUPTED)
    for job in Job.objects.filter(state=Job.State.QUEUED).order_by("pk"):
        submit(job)
    for name, count in _WORKERS.items():
        for _ in range(count):
            worker = Worker(
                _QUEUES[name], _stopping, default_delay=0.05, max_delay=_LOOK_SECONDS, backoff=1.2
            )
            threading.Thread(target=_work, args=[worker], daemon=True).start()


def stop() -> None:
    _stopping.set()
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.INTERRUPTED)


def _work(worker: Any) -> None:
    while not _stopping.is_set():
        worker.loop()
