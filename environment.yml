name: pcaug-nb
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.13,<3.15
  - pytorch>=2.11
  - filelock
  - h5py
  - ipywidgets
  - joblib
  - jupyterlab
  - laspy
  - matplotlib-base>=3.10
  - numpy>=2.1
  - pillow
  - platformdirs
  - pooch
  - pythreejs
  - scipy
  - sympy>=1.14
  - tabulate
  - tqdm
  - trimesh
  - pip
  - pip:  # adds the remaining dependencies, such as gudhi
      - --editable .
