"""Pieces of every page: `{% load ui %}`."""

from typing import Any

from django import template
from django.template.loader import render_to_string
from django.urls import reverse

from apps.common import extensions
from rtqa import __version__

register = template.Library()


@register.simple_tag
def software_version() -> str:
    return __version__


@register.inclusion_tag("common/navigation.html", takes_context=True)
def navigation(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    links = extensions.navigation.visible_to(request.user)
    entries = [(link.label, reverse(link.url_name)) for link in links]
    within = [url for _, url in entries if url != "/" and request.path.startswith(url)]
    return {"entries": entries, "current": max(within, key=len, default=request.path)}


@register.inclusion_tag("common/post_button.html", takes_context=True)
def post_button(
    context: template.Context,
    label: str,
    url_name: str,
    *url_arguments: object,
    style: str = "outline-secondary",
    confirm: str = "",
) -> dict[str, Any]:
    """A button for an `ActionView`. `confirm` is a question to ask first."""
    return {
        "label": label,
        "url": reverse(url_name, args=url_arguments),
        "style": style,
        "confirm": confirm,
        "csrf_token": context.get("csrf_token"),
    }


@register.simple_block_tag
def empty_state(content: str, title: str) -> str:
    return render_to_string("common/empty_state.html", {"title": title, "content": content})
