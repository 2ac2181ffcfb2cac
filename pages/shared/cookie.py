"""The sign-in cookie, which scripts cannot read.

Only an HTTP response can set such a cookie, and a page talks over a WebSocket. So the page gets a ticket that is good
once, and posts it to a route that answers with the cookie. The token itself never reaches a script.
"""

import secrets

from starlette.requests import Request
from starlette.responses import Response

from g2g_core.project.accounts import SESSION_SECONDS

PATH = "/g2g-cookie"
_TICKET = "X-G2G-Ticket"  # a header, since another site's form cannot send one
_MOST_WAITING = 1000
_waiting: dict[str, tuple[str, str]] = {}  # by ticket: a cookie's name and value


def script_that_sets(name: str, token: str) -> str:
    for old in list(_waiting)[:-_MOST_WAITING]:
        _waiting.pop(old, None)
    ticket = secrets.token_urlsafe(32)
    _waiting[ticket] = name, token
    # Behind a proxy, only the browser knows whether the connection is encrypted.
    address = f'"{PATH}?protocol=" + location.protocol'
    return f'fetch({address}, {{ method: "POST", keepalive: true, headers: {{ "{_TICKET}": "{ticket}" }} }})'


async def set_cookie(request: Request) -> Response:
    response = Response(status_code=204)
    if cookie := _waiting.pop(request.headers.get(_TICKET, ""), None):
        is_secure = request.query_params.get("protocol") == "https:"
        response.set_cookie(*cookie, max_age=SESSION_SECONDS, secure=is_secure, httponly=True, samesite="lax")
    return response
