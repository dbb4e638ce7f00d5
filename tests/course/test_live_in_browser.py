"""The widgets in real JupyterLab. A notebook is slow to open, so one goes through a student's whole visit."""

import re

CELLS = [
    "import minigpt\nfrom minigpt.course import ask, train_live\n"
    "small = {'model.layers': 1, 'model.width': 32, 'data.windows': 1, 'watch.log_every': 2}",
    "dashboard = train_live(out='visit', steps=10**6, settings=small, problem='12 + 34')",
    "print('waiting')\nrun = await dashboard\nprint(run.status, run.steps, 'steps')",
    "ask(minigpt.load('gasing-mini'))",
    "front = train_live(out='visit', resume=True, background=False)\nprint('the cell went on')",
]


def type_problem(notebook, cell, text):
    box = notebook.output(cell).get_by_role("textbox")
    box.fill(text)
    box.press("Enter")


def press(notebook, cell, name):
    notebook.output(cell).get_by_role("button", name=name).click()


def test_a_visit(lab, tmp_path):
    notebook = lab.open(*CELLS, height=1300)

    # Run All: the controls work although a later cell is waiting for the run, and the box works more than once.
    notebook.run_all()
    notebook.sees(2, "waiting")
    notebook.sees(1, "tokens/s")
    type_problem(notebook, 1, "56 * 78")
    notebook.sees(1, "56 × 78 after")
    press(notebook, 1, "Pause")
    notebook.sees(1, "quickstart: paused")
    type_problem(notebook, 1, "<b>2</b>")
    notebook.sees(1, "Cannot read '<b>2</b>' as a problem")
    type_problem(notebook, 1, "123456 - 7")
    notebook.sees(1, "outside the range")
    notebook.output(1).screenshot(path=tmp_path / "paused.png")
    press(notebook, 1, "Go on")
    notebook.sees(1, "quickstart: training")
    press(notebook, 1, "Stop and save")
    notebook.sees(1, "train_live('quickstart', out='visit', resume=True)")
    notebook.sees(2, re.compile(r"stopped \d+ steps"))

    # The last cell resumes that run in the foreground, until an interrupt.
    notebook.sees(4, "quickstart: training")
    notebook.interrupt()
    notebook.sees(4, "quickstart: interrupted")
    notebook.sees(4, "the cell went on")

    type_problem(notebook, 3, "23 + 45")
    notebook.sees(3, re.compile(r"23 \+ 45.*Writing token", re.DOTALL))
    notebook.sees(3, "Right: it answers 68")
    notebook.sees(3, "so the answer is 68")

    # The training cell again: a new folder. An interrupt stops it while no cell is running, and while one waits.
    notebook.run(1)
    notebook.sees(1, "quickstart: training")
    notebook.interrupt()
    notebook.sees(1, re.compile("interrupted.*out='visit-2'", re.DOTALL))
    notebook.run(1)
    notebook.run(2)
    notebook.sees(1, "quickstart: training")
    notebook.sees(2, re.compile(r"waiting\s*$"))
    notebook.interrupt()
    notebook.sees(2, re.compile(r"interrupted \d+ steps"))
    assert (lab.folder / "visit-3" / "checkpoints" / "last.safetensors").is_file()
    assert not notebook.page.locator("[data-mime-type='application/vnd.jupyter.error']").count()

    notebook.use_dark_theme()
    colour = notebook.output(1).locator("svg text").first.evaluate("text => getComputedStyle(text).fill")
    assert min(map(float, re.findall(r"[\d.]+", colour)[:3])) > 200  # light lettering
    notebook.page.screenshot(path=tmp_path / "dark.png")
