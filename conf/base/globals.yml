# Where runs read and write, relative to the project folder.
data_dir: data
