"""Debian's packaged Java libraries stand in for Maven Central."""

import os
import socket
from pathlib import Path

import pytest

from stages.toolkit.project.project import SetupFailed
from tests.support.project_samples import changed, load_errors, needs, statuses

pytestmark = needs("mvn")

LIBRARIES = Path("/usr/share/maven-repo")
CART = "src/main/java/shop/Cart.java"
TEST = "src/test/java/shop/CartTest.java"
SOURCES = {
    CART: "package shop;\nclass Cart { static int twice(int n) { return n * 2; } }\n",
    TEST: """package shop;
import org.junit.*;
public class CartTest {
    @Test public void doubles() { Assert.assertEquals(4, Cart.twice(2)); }
    @Test public void fails() { Assert.fail("wrong total"); }
    @Test @Ignore public void waits() {}
}
""",
}
DOUBLES = f"{TEST}::CartTest::doubles"
EXPECTED = {DOUBLES: "passed", f"{TEST}::CartTest::fails": "failed", f"{TEST}::CartTest::waits": "skipped"}


def pom():
    plugins = ""
    for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"):
        versions = [folder.name for folder in (LIBRARIES / "org/apache/maven/plugins" / name).iterdir()]
        version = max(versions, key=lambda text: [int(number) for number in text.split(".")])
        plugins += f"<plugin><artifactId>{name}</artifactId><version>{version}</version></plugin>"
    return f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
</dependencies><build><plugins>{plugins}</plugins></build></project>"""


async def test_maven_fetches_in_set_up_and_tests_offline(open_project, serve_folder):
    _, options = serve_folder(LIBRARIES)
    project = await open_project({**SOURCES, "pom.xml": pom()}, workspace_options=options)
    assert statuses(await project.test(project.base)) == EXPECTED
    assert statuses(await project.test(project.base, only=[DOUBLES])) == {DOUBLES: "passed"}
    result = await project.test(await changed(project, {CART: "package shop;\nclass Cart {}\n"}))
    assert (statuses(result), load_errors(result)) == ({}, {TEST: "missing_name"})


async def test_a_registry_that_cannot_be_reached_is_named(open_project):
    with socket.socket() as silent:  # Bound, so that it is ours, and not listening.
        silent.bind(("127.0.0.1", 0))
        environ = {"PATH": os.environ["PATH"], "MAVEN_MIRROR_URL": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        project = await open_project({**SOURCES, "pom.xml": pom()}, workspace_options={"environ": environ})
        with pytest.raises(SetupFailed, match=r"This machine cannot reach 127\.0\.0\.1"):
            await project.test(project.base)
