# @title On Google Colab, run this cell first: it fetches the course. Elsewhere it does nothing.
def _fetch_course(address: str, folder: str) -> None:
    import sys

    if "google.colab" not in sys.modules:
        return
    import importlib
    import io
    import os
    import zipfile
    from pathlib import Path
    from urllib.request import urlopen

    from google.colab import files

    course = Path(os.environ.setdefault("RLCOURSE_COLAB", os.path.abspath("course")))
    if not (course / folder).is_dir():
        try:
            with urlopen(address, timeout=60) as reply:
                archive = zipfile.ZipFile(io.BytesIO(reply.read()))
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            if address:
                print(f"The course is not at {address} ({error}).")
            print("Choose the course's zip file, which your instructor gave you.")
            chosen = io.BytesIO(next(iter(files.upload().values()), b""))
            if not zipfile.is_zipfile(chosen):
                raise ValueError("That was no zip file. Run this cell again.") from None
            archive = zipfile.ZipFile(chosen)
        for entry in archive.infolist():
            entry.filename = entry.filename.partition("/")[2]  # It all sits in one folder.
            if entry.filename:
                archive.extract(entry, course)
        if not (course / folder).is_dir():
            raise ValueError(f"That zip has no {folder}. Ask your instructor for a newer one.")
    os.chdir(course / folder)
    sys.path[:0] = [path for path in (str(course), os.getcwd()) if path not in sys.path]
    importlib.invalidate_caches()
    print("The course is ready.")


_fetch_course(address="", folder="lectures")
