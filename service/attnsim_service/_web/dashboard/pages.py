"""The blueprint, its menu, and what every template may use."""

from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import Blueprint, request, url_for
from flask.blueprints import BlueprintSetupState

from attnsim_service._web.dashboard import formats

View = TypeVar("View", bound=Callable[..., Any])

dashboard = Blueprint("dashboard", __name__)
_menu: dict[str, str] = {}


def page(rule: str, *, nav: str | None = None) -> Callable[[View], View]:
    """Serve a view at `rule`, and if it has a `nav` title, list it in the menu."""

    def register(view: View) -> View:
        dashboard.add_url_rule(rule, view_func=view)
        if nav is not None:
            _menu[nav] = f"dashboard.{view.__name__}"
        return view

    return register


def here(**changes: object) -> str:
    """This page's address with some of its query changed. None removes a key."""
    query = request.args.to_dict() | changes
    return "?" + urlencode({key: value for key, value in query.items() if value is not None})


@dashboard.app_context_processor
def _shared() -> dict[str, object]:
    return {"menu": {title: url_for(endpoint) for title, endpoint in _menu.items()}}


@dashboard.record_once
def _equip_templates(setup: BlueprintSetupState) -> None:
    setup.app.jinja_env.globals.update(here=here, size_names=formats.SIZE_NAMES)
    setup.app.jinja_env.filters.update({show.__name__: show for show in formats.FILTERS})
