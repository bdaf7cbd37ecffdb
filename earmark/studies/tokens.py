"""Signing in to the API with `Authorization: Token KEY`."""

from django.contrib.auth.models import User
from rest_framework import authentication, exceptions

from earmark.studies.models import Token


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.opened_by(key).select_related("user").filter(user__is_active=True).first()
        if token is None:
            raise exceptions.AuthenticationFailed("This token is not valid.")
        return token.user, token
