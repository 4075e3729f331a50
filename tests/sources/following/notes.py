"""Writing notes as Claude Code does, and looking at what the store made of them."""

from tests.support import git

PORT, NEW_PORT, QUEUE = "The server listens on port 8080", "The server listens on port 9090", "キューは夜に空にする"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    front_matter = f"---\nname: {path.stem}\ndescription: About the {path.stem}\nmetadata:\n  type: project\n---\n"
    path.write_text(f"{front_matter}{text}\n", encoding="utf-8")
    return path


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "-m", "Change the notes")


def texts(m, **filters):
    return sorted(memory.text for memory in m.list(**filters))


def saying(m, text, **filters):
    (found,) = (memory for memory in m.list(**filters) if memory.text == text)
    return found


def codes(m):
    return [notice.code for notice in m.warnings if notice.code != "no_api_key"]
