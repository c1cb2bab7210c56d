# One catalog serves every environment: ${environment:} is its name, and ${parameter:KEY} one of
# its parameters.
#
# A run's files take their places together when it succeeds. Entries that share a prefix, such as
# `pfa.`, are listed in the order in which one is made from another: replacing one removes any
# later one that the run did not make again.

_raw: &raw {kedro-viz: {layer: raw, preview: false}}
_primary: &primary {kedro-viz: {layer: primary, preview: false}}
_model_input: &model_input {kedro-viz: {layer: model_input, preview: false}}
_models: &models {kedro-viz: {layer: models, preview: false}}
_metrics: &metrics {kedro-viz: {layer: metrics}}
_reporting: &reporting {kedro-viz: {layer: reporting, preview: false}}

raw:
  type: fairrep.pipelines.datasets.SourceDataset
  source: ${parameter:cohort.source}
  path: ${globals:data_dir}/01_raw/${environment:}
  raw_dir: ${parameter:raw_dir}
  cache:
    path: ${globals:data_dir}/02_intermediate/${environment:}
  download: ${parameter:download}
  metadata: *raw

cohort:
  type: fairrep.pipelines.datasets.CohortDataset
  path: ${globals:data_dir}/03_primary/${environment:}/cohort
  metadata: *primary

train:
  type: fairrep.pipelines.datasets.CohortDataset
  path: ${globals:data_dir}/05_model_input/${environment:}/train
  metadata: *model_input

test:
  type: fairrep.pipelines.datasets.CohortDataset
  path: ${globals:data_dir}/05_model_input/${environment:}/test
  metadata: *model_input

plain.model:
  type: fairrep.pipelines.datasets.ModelDataset
  path: ${globals:data_dir}/06_models/${environment:}/plain
  metadata: *models

plain.metrics:
  type: fairrep.pipelines.datasets.MetricsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/plain/metrics.json
  metadata: *metrics

plain.report:
  type: fairrep.pipelines.datasets.ReportDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/plain/report.html
  metadata: *reporting

difffair.model:
  type: fairrep.pipelines.datasets.ModelDataset
  path: ${globals:data_dir}/06_models/${environment:}/difffair
  metadata: *models

difffair.metrics:
  type: fairrep.pipelines.datasets.MetricsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/difffair/metrics.json
  metadata: *metrics

difffair.report:
  type: fairrep.pipelines.datasets.ReportDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/difffair/report.html
  metadata: *reporting

pfa.model:
  type: fairrep.pipelines.datasets.ModelDataset
  path: ${globals:data_dir}/06_models/${environment:}/pfa
  metadata: *models

pfa.metrics:
  type: fairrep.pipelines.datasets.MetricsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/pfa/metrics.json
  metadata: *metrics

pfa.report:
  type: fairrep.pipelines.datasets.ReportDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/pfa/report.html
  metadata: *reporting

# Finished trials of the experiments, so that a run which is killed resumes. Safe to delete.
finished_trials:
  type: fairrep.pipelines.experimenting.datasets.TrialsDataset
  path: ${globals:data_dir}/07_model_output/${environment:}/trials
  metadata: *models

compare.metrics:
  type: fairrep.pipelines.datasets.MetricsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/compare/metrics.json
  metadata: *metrics

compare.report:
  type: fairrep.pipelines.datasets.ReportDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/compare/report.html
  metadata: *reporting

tune.metrics:
  type: fairrep.pipelines.datasets.MetricsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/tune/metrics.json
  metadata: *metrics

tune.report:
  type: fairrep.pipelines.datasets.ReportDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/tune/report.html
  metadata: *reporting

tune.parameters:
  type: fairrep.pipelines.experimenting.datasets.RunOptionsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/tune/parameters.yml
  environment: ${environment:}
  metadata: *reporting

ablate.metrics:
  type: fairrep.pipelines.datasets.MetricsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/ablate/metrics.json
  metadata: *metrics

ablate.report:
  type: fairrep.pipelines.datasets.ReportDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/ablate/report.html
  metadata: *reporting

robustness.metrics:
  type: fairrep.pipelines.datasets.MetricsDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/robustness/metrics.json
  metadata: *metrics

robustness.report:
  type: fairrep.pipelines.datasets.ReportDataset
  path: ${globals:data_dir}/08_reporting/${environment:}/robustness/report.html
  metadata: *reporting
