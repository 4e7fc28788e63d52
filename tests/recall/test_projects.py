import subprocess

import pytest

from memtui.store.projects import detect_project


def git(folder, *words):
    identity = ["-c", "user.name=Sample", "-c", "user.email=sample@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "code" / "My Checkout"
    (folder / "src" / "deep").mkdir(parents=True)
    git(folder, "init")
    return folder


@pytest.fixture
def project(store, configure):
    def detect(folder, settings=""):
        configure(settings)
        store.reload_config()
        return detect_project(store.config, str(folder))

    return detect


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@example.com:acme/Shop.git", "shop"),
        ("https://sample@example.com/acme/shop/", "shop"),
        ("ssh://git@example.com:2222/acme/group/shop.js.git", "shop.js"),
        ("/srv/shop/.git", "shop"),
        ("..", "my-checkout"),
    ],
)
def test_origin_names_the_project(project, repository, url, expected):
    git(repository, "remote", "add", "fork", "git@example.com:sample/other.git")
    git(repository, "remote", "add", "origin", url)
    assert project(repository / "src" / "deep") == expected


def test_without_a_remote_the_root_names_it(project, repository, tmp_path):
    (tmp_path / "shortcut").symlink_to(repository / "src")
    assert project(repository) == project(tmp_path / "shortcut") == "my-checkout"
    assert project(repository, "[recall]\ndetect_project = false") == ""


def test_no_project_outside_a_repository_or_from_one_of_dotfiles(project, tmp_path):
    git(tmp_path / "user", "init")
    assert project(tmp_path / "missing") == project(tmp_path / "user" / "notes") == ""


def test_a_worktree_counts_as_its_repository(project, repository, tmp_path):
    git(repository, "commit", "--allow-empty", "-m", "First")
    git(repository, "worktree", "add", tmp_path / "feature")
    assert project(tmp_path / "feature") == "my-checkout"
    assert project(tmp_path / "feature", f"[projects.shop]\nfolders = ['{repository}']") == "shop"


def test_the_deepest_folder_mapping_wins(project, repository):
    settings = f"""
        projects.outer.folders = ['{repository.parent}']
        projects.Inner.folders = ['src/deep']
        projects.partial.folders = ['{repository}/sr', 'dee']"""
    assert project(repository / "src", settings) == "outer"
    assert project(repository / "src" / "deep", settings) == "inner"


def test_the_closest_remote_mapping_wins_and_matches_whole_parts(project, repository):
    git(repository, "remote", "add", "origin", "git@example.com:acme/shop-admin.git")
    assert project(repository, "projects.shop.remotes = ['acme/shop']") == "shop-admin"
    settings = "projects.wide.remotes = ['acme']\nprojects.admin.remotes = ['acme/shop-admin']"
    assert project(repository, settings) == "admin"
