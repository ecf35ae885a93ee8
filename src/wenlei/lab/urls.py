"""The addresses of the pages."""

from django.conf import settings
from django.contrib.auth import views as auth
from django.urls import include, path

from wenlei.lab.views import data, jobs, people, pipeline, results, review, training, trying

_OF_A_CORPUS = [
    path("", data.overview, name="corpus"),
    path("columns/", data.choose_columns, name="columns"),
    path("rows/", data.rows, name="rows"),
    path("findings/", data.findings, name="findings"),
    path("share/", data.share, name="share"),
    path("delete/", data.delete, name="delete"),
    path("pipeline/", pipeline.follow, name="pipeline"),
    path("train/", training.train, name="train"),
    path("knowledge/", training.upload_knowledge, name="knowledge"),
    path("results/", results.side_by_side, name="results"),
    path("try/", trying.latest, name="try_latest"),
    path("review/", review.review, name="review"),
    path("review/undo/", review.undo, name="undo"),
    path("review/export/", review.export, name="export"),
    path("retrain/", training.retrain, name="retrain"),
]
_OF_A_JOB = [
    path("", results.run, name="run"),
    path("held-out/", results.held_out, name="held_out"),
    path("try/", trying.try_text, name="try"),
    path("label/", trying.label_file, name="label"),
    path("labelled/", trying.labelled, name="labelled"),
    path("status/", jobs.status, name="status"),
    path("cancel/", jobs.cancel, name="cancel"),
    path("again/", jobs.again, name="again"),
    path("delete/", jobs.delete, name="delete_job"),
    path("files/<name>", jobs.download, name="download"),
]
urlpatterns = [
    path("", data.corpora, name="corpora"),
    path("example/", data.example, name="example"),
    path("corpora/<int:number>/", include(_OF_A_CORPUS)),
    path("jobs/<int:number>/", include(_OF_A_JOB)),
    path("settings/<method>/", training.settings_of, name="settings"),
    path("knowledge/<int:number>/delete/", training.delete_knowledge, name="delete_knowledge"),
]
if settings.LAB_ACCOUNTS:
    urlpatterns += [
        path("login/", auth.LoginView.as_view(template_name="account.html"), name="login"),
        path("logout/", auth.LogoutView.as_view(), name="logout"),
        path(
            "password/",
            auth.PasswordChangeView.as_view(template_name="account.html", success_url="/"),
            name="password",
        ),
        path("people/", people.people, name="people"),
    ]
