"""A screenshot command for calc, whose page turns from red to blue once `double` exists."""

from tests.support.agents import drawn

RED, BLUE = drawn((8, 8), "red"), drawn((8, 8), "blue")
FILES = {"shots/red.png": RED, "shots/blue.png": BLUE}
CONFIG = '''rigor = "bare"
[commands]
screenshot = """
out=$ARCUS_SCREENSHOTS
cp shots/red.png "$out/same.png"
cp shots/red.png "$out/page|@home.png"
ln -s "$PWD/shots/blue.png" "$out/link.png"
test -e calc/double.py || { echo no such page; exit 3; }
cp shots/blue.png "$out/page|@home.png"
cp shots/blue.png "$out/new.png"
"""
'''
