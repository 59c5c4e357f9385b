# Fit the authors' two preprocessed files, from github.com/ZeroNegativity/OfflineRLDataset.
# Name the folder that holds them: --config 'gridworld={data_folder: FOLDER}'
run: [gridworld]

gridworld:
  sizes: [4]
  models: [linear, poly, paper_mlp]
  learners: []
  minigrid: {models: [mlp]}
datasets:
  uniform: {file: DatasetAfterUniform.csv}
  non_uniform: {file: DatasetAfterNonUniform.csv}
