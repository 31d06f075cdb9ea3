// Runs after the formgrader's own script for a list of submissions, and before it draws the rows.
(() => {
  const view = (window.SubmissionUI || window.StudentSubmissionUI).prototype;
  const render = view.render;
  view.render = function () {
    render.call(this);
    if (this.model.has("status")) {
      this.$el.find(".status .label").text(this.model.get("status")).attr("title", this.model.get("reason"));
      this.$score.text(this.model.get("shown_score"));
    }
  };
})();
