import os

import cloudpickle

from foldwise.serving.self_containment import FileAccessRecorder


def test_file_beside_the_module_of_pickled_code_is_external(tmp_path):
    data_path = tmp_path / "source/rates.csv"
    data_path.parent.mkdir()
    data_path.touch()
    namespace = {"__file__": str(data_path.with_name("steps.py")), "__name__": "steps"}
    open_file = eval("lambda hook, arguments: hook('open', arguments)", namespace)
    recorder = FileAccessRecorder(tmp_path / "staging/model", source_directories=[])
    cloudpickle.loads(cloudpickle.dumps(open_file))(recorder, (str(data_path), "r", os.O_RDONLY))
    assert recorder.list_external_files() == [data_path]
