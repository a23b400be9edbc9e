"""Signing in: a browser keeps its token in a cookie that scripts cannot read."""

import re

from flask import redirect, request, url_for
from werkzeug.wrappers import Response

from attnsim_service._errors import Refusal
from attnsim_service._web import guards
from attnsim_service._web.dashboard.pages import dashboard

_COOKIE_LIFE_S = 30 * 86_400


@dashboard.post("/sign-in")
def sign_in() -> Response:
    """Check the form's token, set the cookie, and go back to the page that was asked for."""
    token = request.form.get("token", "").strip()
    if not guards.is_token(token):
        raise Refusal(401, "wrong_token", "That is not one of this service's tokens.")
    # Back to the page that was asked for, if it is one of ours.
    target = request.form.get("next", "")
    is_ours = re.fullmatch(r"/(?!sign-in)(\w[!-~]*|\?[!-~]*)?", target)
    response = redirect(target if is_ours else url_for(".leaderboard"), 303)
    over_tls = request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(
        guards.COOKIE, token, _COOKIE_LIFE_S, httponly=True, samesite="Lax", secure=over_tls
    )
    return response
