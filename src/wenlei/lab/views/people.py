"""The administrator's page of accounts."""

from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from wenlei.lab.middleware import LOCAL_USER


def people(request: HttpRequest) -> HttpResponse:
    """An existing name gets the new password. An administrator's changes only on the server."""
    if not request.user.is_staff:
        raise Http404
    others = User.objects.filter(is_staff=False).exclude(username=LOCAL_USER)
    existing = others.filter(username=request.POST.get("username", "")).first()
    form = _AccountForm(request.POST or None, instance=existing)
    if form.is_valid():
        form.save()
        return redirect("people")
    return render(
        request, "account.html", {"form": form, "people": others.order_by("username"), "managing": True}
    )


class _AccountForm(UserCreationForm):
    def clean_username(self) -> str:
        return self.cleaned_data["username"] if self.instance.pk else super().clean_username()
