"""What a person does on the admin page, and what they then see."""

import numpy as np
from playwright.sync_api import expect

from tests.rides import ride
from trodden.formats.write import write_tracks


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    press(page.get_by_role("dialog"), name)


def see(within, text):
    expect(within.get_by_text(text).first).to_be_visible()


def visit(page, title):
    page.get_by_role("navigation").get_by_role("link", name=title, exact=True).click()


def fact(page, label):
    return page.locator(".facts div", has=page.get_by_text(label, exact=True)).locator("dd")


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def gpx(name, day):
    return file(name, write_tracks([ride(day)], "gpx"))


def drop(page, *files):
    page.locator("input[type=file]").set_input_files(list(files))


def centre(element):
    box = element.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def drag(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*np.add(start, by), steps=2)
    page.mouse.up()


def upload_rides(live, count):
    for day in range(count):
        live.upload(ride(day), athlete=f"athlete {day}", visibility="public")
