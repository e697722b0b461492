import json
import time

import jwt
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.lms.lti.keys import KEYS_FRESH_SECONDS, KEYS_USABLE_SECONDS, REFETCH_SECONDS, PlatformKeys
from grader.lms.lti.launch import read_launch
from grader.lms.lti.platform import LtiError, Unreachable
from tests.lms.lti.platform import Platform
from tests.lms.lti.signers import CLAIM, DEEP_LINK, INSTRUCTOR, LEARNER, rsa_key

TOOL = "https://tool.invalid"
CLIENT = Platform.client_id


class Launcher:
    def __init__(self, lms, web):
        self.lms, self.now = lms, 0
        self.keys = PlatformKeys(web, clock=lambda: self.now)
        lms.tool = {"redirect_uris": [f"{TOOL}/lti/launch"]}

    def claims(self, **options):
        return self.lms.signer.claims(self.lms.visit("student-01", "pre", **options), {"nonce": "n"})

    def read(self, token):
        return read_launch(token, self.lms.registration(), self.keys, nonce="n", tool_url=TOOL)

    def launch(self, changes=None, **options):
        self.lms.signer.changes = changes or {}
        return self.read(self.lms.signer.id_token(self.lms.visit("student-01", "pre", **options), {"nonce": "n"}))


@pytest.fixture
def launcher(web):
    with Platform() as lms:
        yield Launcher(lms, web)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"aud": [CLIENT], "azp": CLIENT},
        {"name": None, CLAIM + "roles": []},
        {CLAIM + "custom": [], CLAIM + "target_link_uri": f"{TOOL}:443/lti/launch?exercise=pre"},
    ],
)
def test_a_sound_launch_is_read(launcher, changes):
    launch = launcher.launch(changes)
    assert (launch.user, launch.parameter("exercise")) == ("student-01", "pre")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"iss": "https://other.invalid"}, "issuer"),
        ({"iss": "http://localhost"}, "issuer"),
        ({"iss": None}, "iss"),
        ({"aud": "another-client"}, "Audience"),
        ({"aud": None}, "aud"),
        ({"aud": [CLIENT, "another-client"], "azp": CLIENT}, "another audience"),
        ({"azp": "another-client"}, "azp"),
        ({"exp": 1_000_000}, "expired"),
        ({"exp": None}, "exp"),
        ({"iat": 2**40}, "not yet valid"),
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"sub": None}, "anonymous"),
        ({CLAIM + "version": "1.1.0"}, "LTI 1.1.0"),
        ({CLAIM + "message_type": "LtiSubmissionReviewRequest"}, "message_type"),
        ({CLAIM + "message_type": "LtiDeepLinkingRequest"}, "does not accept links"),
        ({CLAIM + "deployment_id": None}, "deployment_id"),
        ({CLAIM + "resource_link": None}, "resource link"),
        ({CLAIM + "resource_link": {}}, "`id`"),
        ({CLAIM + "target_link_uri": "https://tool.invalid.other.invalid/"}, "leads to"),
    ],
)
def test_a_faulty_launch_is_refused(launcher, changes, cause):
    with pytest.raises(LtiError, match=cause):
        launcher.launch(changes)


def test_clocks_may_differ_a_little(launcher):
    assert launcher.launch({"iat": int(time.time()) + 30}).user == "student-01"


def test_the_return_address_cannot_be_a_script(launcher):
    asked = {"deep_link_return_url": "javascript:alert(1)", "accept_types": ["ltiResourceLink"]}
    with pytest.raises(LtiError, match="not a web address"):
        launcher.launch({DEEP_LINK + "deep_linking_settings": asked}, deep_link=True)


@pytest.mark.parametrize("algorithm", ["RS256", "HS256", "none"])
def test_only_the_platforms_signature_counts(launcher, algorithm):
    genuine = launcher.lms.signer.key
    public_as_secret = jwt.PyJWK({"kty": "oct", "k": genuine.key_set["keys"][0]["n"]})
    key = {"RS256": rsa_key("other")._key, "HS256": public_as_secret, "none": None}[algorithm]
    with pytest.raises(LtiError, match=r"Signature verification failed|alg value is not allowed"):
        launcher.read(jwt.encode(launcher.claims(), key, algorithm, headers={"kid": genuine.id}))


def test_a_new_key_is_fetched_but_unknown_keys_cannot_flood_the_platform(launcher):
    signer = launcher.lms.signer
    launcher.launch()
    signer.key = rsa_key("other")
    for _ in range(3):
        with pytest.raises(LtiError, match="does not publish"):
            launcher.launch()
    assert launcher.lms.requests == ["keys"]
    signer.published.append(signer.key)
    launcher.now += REFETCH_SECONDS + 1
    assert launcher.launch().user == "student-01"


def test_a_withdrawn_key_stops_working(launcher):
    launcher.launch()
    launcher.lms.signer.published = [rsa_key("other")]
    launcher.now += KEYS_FRESH_SECONDS + 1
    with pytest.raises(LtiError, match="does not publish"):
        launcher.launch()


def test_known_keys_outlast_a_short_outage(launcher):
    launcher.launch()
    launcher.lms.down()
    launcher.now += KEYS_FRESH_SECONDS + 1
    assert launcher.launch().user == "student-01"
    launcher.now += KEYS_USABLE_SECONDS
    with pytest.raises(Unreachable):
        launcher.launch()


@pytest.mark.parametrize(
    ("roles", "staff"),
    [
        ([LEARNER], False),
        ([], False),
        ([INSTRUCTOR], True),
        (["Instructor"], True),
        (["http://purl.imsglobal.org/vocab/lis/v2/membership/Instructor#Grader"], True),
        (["http://purl.imsglobal.org/vocab/lis/v2/membership/Learner#Instructor"], False),
        ([INSTRUCTOR, "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Student"], True),
        ([LEARNER, "http://purl.imsglobal.org/vocab/lis/v2/institution/person#Instructor"], False),
    ],
)
def test_staff_are_told_from_students(launcher, roles, staff):
    assert launcher.launch(roles=roles).is_staff is staff


def test_a_name_may_come_in_parts(launcher):
    assert launcher.launch({"name": None, "given_name": "Student", "family_name": "01"}).full_name == "Student 01"


def test_no_claim_causes_a_crash(launcher):
    leaves = st.none() | st.booleans() | st.integers() | st.text(max_size=5)
    values = leaves | st.lists(leaves, max_size=2) | st.dictionaries(st.sampled_from(["id", "scope"]), leaves)
    key = launcher.lms.signer.key

    @settings(derandomize=True, max_examples=150, deadline=None)
    @given(st.sampled_from(sorted(launcher.claims())), values)
    def check(name, value):
        payload = json.dumps(launcher.claims() | {name: value}).encode()
        try:
            launch = launcher.read(jwt.PyJWS().encode(payload, key._key, "RS256", headers={"kid": key.id}))
        except LtiError:
            return
        assert launch.user
        assert launch.parameter("exercise") in ("pre", None)

    check()
