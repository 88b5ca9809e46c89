"""Who may call each route. A route that is missing here fails the test."""

ALLOWED = {
    "anyone": """
        GET /health
        GET /agent/join
        GET /auth/options
        GET /auth/link/{token}
        POST /auth/session
        POST /auth/invitation
        PUT /auth/invitation
        GET /auth/oidc
        GET /auth/oidc/callback
        GET /shared/{secret}
        GET /shared/{secret}/outputs/{execution_id}
    """,
    "any credential": """
        GET /agent/zipapp
        GET /agent/kits/{platform}
        GET /agent/kits/{platform}/archive
        DELETE /auth/session
    """,
    "enrolment": "POST /agent/enrol",
    "agent": """
        POST /agent/poll
        POST /agent/jobs/{job_id}/heartbeat
        POST /agent/jobs/{job_id}/trials
        POST /agent/jobs/{job_id}/end
        POST /agent/observations/{observation_id}
        POST /agent/leave
    """,
    # A viewer or, where the service is public, anyone.
    "reader": """
        GET /alarms
        GET /aliases
        GET /estimates
        GET /executions/{execution_id}/output
        GET /fleet-cost
        GET /inventory
        GET /inventory/csv
        GET /inventory/verification
        GET /labels
        GET /machine-search
        GET /machines
        GET /machines/{machine_id}
        GET /machines/{machine_id}/saved-settings
        GET /manifests
        GET /observations/{observation_id}
        GET /rates
        GET /run-facets
        GET /runs
        GET /runs/{run_id}
        GET /runs/{run_id}/advice
        GET /runs/{run_id}/advice/rollout
        GET /runs/{run_id}/attribution
        GET /runs/{run_id}/capacity
        GET /runs/{run_id}/charts
        GET /runs/{run_id}/comparisons
        GET /runs/{run_id}/export
        GET /runs/{run_id}/import
        GET /runs/{run_id}/log
        GET /runs/{run_id}/ministat
        GET /runs/{run_id}/restorations
        GET /runs/{run_id}/results
        GET /runs/{run_id}/trials
        GET /saved-views
        GET /schedule-times
        GET /schedules
        GET /schedules/{schedule_id}/firings
        GET /settings
        GET /suites
        GET /views/{name}
        GET /views/{name}/report
        GET /vulnerabilities
    """,
    "viewer": """
        GET /auth/me
        GET /metrics
        POST /auth/links
        GET /tokens
        POST /runs/estimate
        POST /runs/{run_id}/rounds/estimate
        GET /shares
        DELETE /shares/{share_id}
        DELETE /tokens/{token_id}
    """,
    # Any role, but not through a personal API token.
    "in person": """
        PUT /auth/password
        POST /tokens
    """,
    "runner": """
        PUT /aliases
        DELETE /aliases/{alias_id}
        POST /imports
        GET /imports/draft
        GET /imports/{import_id}
        POST /imports/{import_id}/start
        POST /imports/{import_id}/uploads
        DELETE /imports/{import_id}/uploads/{position}
        PUT /imports/{import_id}/uploads/{position}
        POST /observations
        POST /results
        POST /runs
        PATCH /runs/{run_id}
        DELETE /runs/{run_id}
        POST /runs/{run_id}/cancel
        POST /runs/{run_id}/rounds
        PUT /runs/{run_id}/trials/{trial_id}/exclusion
        DELETE /runs/{run_id}/trials/{trial_id}/exclusion
        POST /saved-views
        DELETE /saved-views/{view_id}
        POST /schedules
        PUT /schedules/{schedule_id}
        DELETE /schedules/{schedule_id}
        POST /schedules/{schedule_id}/firings
        POST /schedules/{schedule_id}/pause
        POST /schedules/{schedule_id}/resume
        POST /schedules/{schedule_id}/take-over
        POST /shares
        POST /suites
        DELETE /suites/{name}
    """,
    "operator": """
        POST /settings
        DELETE /settings/{name}
    """,
    "admin": """
        POST /alert-deliveries/{delivery_id}/retry
        GET /alert-destinations
        POST /alert-destinations
        PATCH /alert-destinations/{destination_id}
        DELETE /alert-destinations/{destination_id}
        POST /alert-destinations/{destination_id}/test
        GET /alerts
        GET /audit
        GET /deleted-runs
        DELETE /deleted-runs/{run_id}
        POST /deleted-runs/{run_id}/restore
        POST /enrolment-tokens
        DELETE /enrolment-tokens
        DELETE /examples
        PATCH /machines/{machine_id}
        PATCH /labels
        POST /inventory/states
        DELETE /machines/{machine_id}
        DELETE /machines/{machine_id}/agent
        POST /machines/{machine_id}/release
        GET /users
    """,
    "admin in person": """
        POST /users
        PATCH /users/{user_id}
        POST /users/{user_id}/invitation
    """,
}
NEEDS = {line.strip(): who for who, lines in ALLOWED.items() for line in lines.strip().splitlines()}
