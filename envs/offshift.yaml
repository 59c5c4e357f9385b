# The jobs' environment under `--sdm conda`. The libraries are the same builds as in
# requirements.txt, so that both give the same tables. Jobs load offshift from where Snakemake does.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - gymnasium==1.4.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - minari[hdf5]==0.6.0
      - minigrid==3.4.0
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - torch==2.13.0
      - tqdm==4.70.2
