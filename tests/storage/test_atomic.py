import pytest

from relprior.errors import InputError
from relprior.storage.atomic import atomic_write


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")

    def write_until_the_disk_is_full():
        with atomic_write(path) as file:
            file.write(b"new")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        write_until_the_disk_is_full()
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == {"file": b"old"}


def test_a_link_is_written_through_and_permissions_stay(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="it is read-only"), atomic_write(path) as file:
        file.write(b"new")
    assert path.read_bytes() == b"old"
