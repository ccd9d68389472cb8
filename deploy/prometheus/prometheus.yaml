global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # Compose's DNS gives every replica's address under its service's name.
  - job_name: triage
    dns_sd_configs:
      - names: [extractor, classifier, gate, tools, drafter, gateway, desk]
        type: A
        port: 9100
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
