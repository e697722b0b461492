"""Drives an independent LTI platform library. It runs in that library's environment, and talks JSON on stdin/stdout."""

import json
import sys
import traceback
from urllib.parse import parse_qsl, urlsplit

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt import PyJWK

KEY = rsa.generate_private_key(public_exponent=65537, key_size=2048)
PRIVATE_PEM = KEY.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
).decode()


def public_pem(key):
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


class Lti1p3Platform:
    def __init__(self):
        from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
        from lti1p3platform.registration import Registration

        registration = self.registration = Registration()
        registration.set_platform_private_key(PRIVATE_PEM)
        registration.set_platform_public_key(public_pem(KEY.public_key()))

        class Configuration(LTI1P3PlatformConfAbstract):
            def init_platform_config(self):
                self._registration = registration

            def get_registration_by_params(self):
                return registration

        self.configuration = Configuration()

    def key_set(self):
        return self.configuration.get_jwks()

    def id_token(self, visit, query):
        from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
        from lti1p3platform.request import Request

        class Query(Request):
            def build_metadata(self, request):
                return {"get_data": request}

        class Launch(LTIAdvantageMessageLaunchAbstract):
            def render_launch_form(self, launch_data):
                return launch_data

        self.registration.set_iss(visit["issuer"])
        self.registration.set_client_id(visit["client_id"])
        self.registration.set_deployment_id(visit["deployment"])
        self.registration.set_launch_url(visit["launch_url"])
        self.registration.set_deeplink_launch_url(visit["launch_url"])
        launch = Launch(Query(query), self.configuration)
        launch.set_user_data(visit["user"], visit["roles"], full_name=visit["user"])
        if visit["return_url"]:
            launch.set_dl(visit["return_url"])
        else:
            launch.set_resource_link_claim("link-1")
            launch.set_custom_parameters_claim(visit["custom"])
            launch.set_ags(visit["line_item"].rpartition("/")[0], visit["line_item"])
        return launch.lti_launch()["id_token"]

    def access_token(self, form, tool_keys):
        self.registration.set_tool_key_set(tool_keys)
        return self.configuration.get_access_token(form)

    def accepts(self, token, scope):
        return self.configuration.validate_token(token, [scope])

    def content_items(self, token, tool_keys):
        self.registration.set_tool_key_set(tool_keys)
        return self.configuration.validate_deeplinking_resp({"JWT": token})

    def score_errors(self, score):
        return {}  # This library does not look at scores.


class OpenEdx:
    def __init__(self):
        import django
        from django.conf import settings

        settings.configure(
            PLATFORM_NAME="Test LMS",
            SECRET_KEY="test",
            USE_TZ=True,
            LMS_ROOT_URL="http://localhost",
            INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "config_models", "lti_consumer"],
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        )
        django.setup()

    def consumer(self, tool_keys=None):
        from lti_consumer.lti_1p3.consumer import LtiAdvantageConsumer

        visit, url = self.visit, self.visit["launch_url"]
        tool_key = tool_keys and public_pem(PyJWK(tool_keys["keys"][0]).key)
        identity = visit["client_id"], visit["deployment"], PRIVATE_PEM, "key-1"
        consumer = LtiAdvantageConsumer(visit["issuer"], url, url, *identity, [url], tool_key)
        consumer.enable_ags(visit["line_item"].rpartition("/")[0], visit["line_item"])
        if visit["return_url"]:
            consumer.enable_deep_linking(url, visit["return_url"])
        return consumer

    def key_set(self):
        return self.consumer().get_public_keyset()

    def id_token(self, visit, query):
        from lti_consumer.data import Lti1p3LaunchData

        self.visit = visit
        role = "instructor" if visit["return_url"] else "student"
        kind = "LtiDeepLinkingRequest" if visit["return_url"] else "LtiResourceLinkRequest"
        consumer = self.consumer()
        consumer.set_user_data(visit["user"], role, full_name=visit["user"])
        consumer.set_resource_link_claim("link-1")
        consumer.set_custom_parameters(visit["custom"])
        login = consumer.prepare_preflight_url(Lti1p3LaunchData(visit["user"], role, "c", "link-1", message_type=kind))
        hint = dict(parse_qsl(urlsplit(login).query))["lti_message_hint"]
        return consumer.generate_launch_request(query | {"lti_message_hint": hint})["id_token"]

    def access_token(self, form, tool_keys):
        return self.consumer(tool_keys).access_token(form)

    def accepts(self, token, scope):
        return self.consumer().check_token(token, [scope])

    def content_items(self, token, tool_keys):
        return self.consumer(tool_keys).check_and_decode_deep_linking_token(token)

    def score_errors(self, score):
        from lti_consumer.lti_1p3.extensions.rest_framework.serializers import LtiAgsScoreSerializer

        serializer = LtiAgsScoreSerializer(data=score)
        serializer.is_valid()
        return serializer.errors


if __name__ == "__main__":
    peer = {"lti1p3platform": Lti1p3Platform, "xblock": OpenEdx}[sys.argv[1]]()
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            reply = {"value": getattr(peer, method)(*arguments)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), flush=True)
